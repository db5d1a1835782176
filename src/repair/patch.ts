import { z } from "zod";
import { changedFile, type ChangedFile, type Hunk, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { isRepositoryPath, type Patch } from "../core/sandbox.js";

export const TextEdit = z.object({ path: z.string(), search: z.string(), replace: z.string() });
export type TextEdit = z.infer<typeof TextEdit>;

export const mergePatches = (lower: Patch, upper: Patch): Patch => new Map([...lower, ...upper]);

/** The repository as it would be with `patch`. */
export function withPatch(reader: Reader, patch: Patch): Reader {
  return {
    ...reader,
    async read(paths, options) {
      const texts = await reader.read(paths, options);
      return new Map([...texts].map(([path, text]) => [path, patch.get(path) ?? text]));
    },
    async search(text, limit) {
      const patched = [...patch]
        .flatMap(([path, content]) => content.split("\n").map((line, index) => ({ path, line: index + 1, text: line })))
        .filter((line) => line.text.includes(text));
      const others = (await reader.search(text, limit)).filter(({ path }) => !patch.has(path));
      return [...patched, ...others].slice(0, limit);
    },
  };
}

export const filesOf = ({ before, patch }: { before: Patch; patch: Patch }): ChangedFile[] =>
  [...patch].map(([path, text]) =>
    changedFile({ path, status: "modified", hunks: diffTexts(before.get(path) ?? "", text) }),
  );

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

const endingsIn = (text: string) => text.match(/\r?\n/g) ?? [];

/** A file may mix its line endings. A line that stays keeps its own, and a new one gets the file's usual one. */
function withEndingsOf(file: string, old: string, text: string): string {
  const all = endingsIn(file);
  const usual = all.filter((ending) => ending === "\r\n").length * 2 > all.length ? "\r\n" : "\n";
  const [oldLines, oldEndings] = [old.split(/\r?\n/), endingsIn(old)];
  const [first = "", ...rest] = text.split(/\r?\n/);
  const endingAfter = (line: string, index: number) =>
    oldEndings[rest.length === oldEndings.length ? index : oldLines.indexOf(line)] ?? usual;
  return first + rest.map((line, index) => endingAfter(rest[index - 1] ?? first, index) + line).join("");
}

const withLf = (text: string) => text.replaceAll("\r\n", "\n");

/** The offset in `text` of what is at `offset` in `withLf(text)`. */
function offsetIn(text: string, offset: number): number {
  let at = offset;
  for (const { index } of text.matchAll(/\r\n/g)) if (index < at) at++;
  return at;
}

/** A reader gives a symbolic link as its target: one bare path. */
const mayBeLink = (text: string) => /^[^\s"'{(=]+$/.test(text);

function applyEdit(text: string | undefined, { path, search, replace }: TextEdit): string {
  if (text === undefined) throw new ConvergeError(`${path} is not a UTF-8 text file of this repository`);
  if (mayBeLink(text)) throw new ConvergeError(`${path} looks like a symbolic link`);
  if (text.includes("\ufffd")) throw new ConvergeError(`${path} is not UTF-8, so an edit would damage it`);
  const [before = "", ...rest] = search ? withLf(text).split(withLf(search)) : [];
  if (rest.length === 0) throw new ConvergeError(`the text to replace is not in ${path}`);
  if (rest.length > 1) throw new ConvergeError(`the text to replace is in ${path} ${rest.length} times`);
  const [from, to] = [offsetIn(text, before.length), offsetIn(text, before.length + withLf(search).length)];
  return text.slice(0, from) + withEndingsOf(text, text.slice(from, to), replace) + text.slice(to);
}

/** Applies exact edits in order, and gives the files that they touch. Throws where one does not apply. */
export async function applyEdits(reader: Reader, given: TextEdit[]): Promise<Patch> {
  const edits = given.map((edit) => ({ ...edit, path: edit.path.trim().replace(/^\.\//, "") }));
  const outside = edits.find(({ path }) => !isRepositoryPath(path));
  if (outside) throw new ConvergeError(`${outside.path} is outside the repository's files`);
  const texts = await reader.read([...new Set(edits.map(({ path }) => path))], { utf8: true });
  for (const edit of edits) texts.set(edit.path, applyEdit(texts.get(edit.path), edit));
  return texts;
}

/** A file's text with a suggestion in place of the target's lines. */
export function withSuggestion(text: string, { line, endLine = line }: Finding, suggestion: string): string {
  const lines = text.split(/(?<=\n)/);
  const old = lines.slice(line - 1, endLine).join("");
  const replaced = withEndingsOf(text, old, suggestion + (old.endsWith("\n") ? "\n" : ""));
  return lines.toSpliced(line - 1, endLine - line + 1, replaced).join("");
}
