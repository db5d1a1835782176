import { z } from "zod";
import { changedFile, type ChangedFile, type Hit, type Hunk, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import { applyEdits, pathOfEdit, readEditable, TextEdit, withEndingsOf } from "../core/edits.js";
import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { statusIn, type Fix } from "../core/repair.js";
import type { Patch } from "../core/sandbox.js";
import { foldersOf, whyTaken } from "../oracles/texts.js";
import { anyName } from "../text/words.js";

export const mergePatches = (lower: Patch, upper: Patch): Patch => new Map([...lower, ...upper]);

/** The repository as it would be with `patch`. */
export function withPatch(reader: Reader, patch: Patch): Reader {
  const lines = (): Hit[] =>
    [...patch].flatMap(
      ([path, content]) => content?.split("\n").map((text, at) => ({ path, line: at + 1, text })) ?? [],
    );
  const isUnpatched = ({ path }: Hit) => !patch.has(path);
  return {
    ...reader,
    async read(paths, options) {
      const texts = await reader.read(paths, options);
      return new Map(
        paths.flatMap((path) => {
          const text = patch.has(path) ? patch.get(path) : texts.get(path);
          return typeof text === "string" ? [[path, text]] : [];
        }),
      );
    },
    async entriesAt(paths) {
      const entries = await reader.entriesAt(paths);
      for (const [path, text] of patch) {
        if (text === null) entries.delete(path);
        else for (const each of [...foldersOf(path), path]) entries.set(each, each === path ? "file" : "folder");
      }
      return entries;
    },
    async search(text, limit) {
      const others = (await reader.search(text, limit)).filter(isUnpatched);
      return [...lines().filter((line) => line.text.includes(text)), ...others].slice(0, limit);
    },
    async usesOf(names, extensions) {
      const pattern = new RegExp(`(?<!\\w)(?:${anyName(names)})(?!\\w)`);
      const isWanted = (path: string) => extensions?.some((each) => path.toLowerCase().endsWith(`.${each}`)) ?? true;
      const others = (await reader.usesOf(names, extensions)).filter(isUnpatched);
      return [...lines().filter(({ path, text }) => isWanted(path) && pattern.test(text)), ...others];
    },
  };
}

/** The part of `patch` that changes what `reader` shows, and those files as they are there. */
export async function against(reader: Reader, patch: Patch): Promise<Pick<Fix, "before" | "patch">> {
  const before = await reader.read([...patch.keys()]);
  return { before, patch: new Map([...patch].filter(([path, text]) => text !== (before.get(path) ?? null))) };
}

export const filesOf = (fix: Pick<Fix, "before" | "patch">): ChangedFile[] =>
  [...fix.patch].map(([path, text]) =>
    changedFile({ path, status: statusIn(fix, path), hunks: diffTexts(fix.before.get(path) ?? "", text ?? "") }),
  );

/** An empty `search` adds a file, and a `replace` of null deletes one. */
export const FileEdit = TextEdit.extend({ replace: z.string().nullable() });
type FileEdit = z.infer<typeof FileEdit>;

async function applyFileEdit(reader: Reader, { path: given, search, replace }: FileEdit): Promise<Patch> {
  const path = pathOfEdit(given);
  if (search && replace !== null) return applyEdits(reader, [{ path, search, replace }]);
  if (search)
    throw new ConvergeError(`to delete text in ${path}, \`replace\` must be empty, since null deletes a file`);
  if (replace === null) return readEditable(reader, path).then(() => new Map([[path, null]]));
  // A file with nothing in it has no text to search for.
  const isEmpty = (await reader.read([path], { utf8: true })).get(path) === "";
  const taken = !isEmpty && (await whyTaken(reader, path));
  if (taken) throw new ConvergeError(taken);
  if (replace.includes("\0")) throw new ConvergeError(`${path} would not be a text file`);
  return new Map([[path, replace]]);
}

/** Applies a fixer's edits in order. Throws where one does not apply. */
export async function patchFrom(reader: Reader, edits: FileEdit[]): Promise<Patch> {
  let patch: Patch = new Map();
  for (const edit of edits) patch = mergePatches(patch, await applyFileEdit(withPatch(reader, patch), edit));
  return patch;
}

/** Where a line is after a diff; undefined if the diff edits it. */
export function lineAfter(hunks: Hunk[], line: number): number | undefined {
  const hunk = hunks.findLast(({ oldStart }) => oldStart <= line);
  if (!hunk) return line;
  let [before, after] = [hunk.oldStart, hunk.newStart];
  for (const [mark] of hunk.lines) {
    if (before === line && (mark === "-" || mark === " ")) return mark === " " ? after : undefined;
    if (mark === "-" || mark === " ") before++;
    if (mark === "+" || mark === " ") after++;
  }
  return line - before + after;
}

/** A file's text with a suggestion in place of the target's lines. */
export function withSuggestion(text: string, { line, endLine = line }: Finding, suggestion: string): string {
  const lines = text.split(/(?<=\n)/);
  const old = lines.slice(line - 1, endLine).join("");
  const replaced = withEndingsOf(text, old, suggestion + (old.endsWith("\n") ? "\n" : ""));
  return lines.toSpliced(line - 1, endLine - line + 1, replaced).join("");
}
