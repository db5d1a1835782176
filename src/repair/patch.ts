import { changedFile, type ChangedFile, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { isRepositoryPath, type Patch } from "../core/sandbox.js";

export interface Edit {
  path: string;
  search: string;
  replace: string;
}

export const stacked = (lower: Patch, upper: Patch): Patch => new Map([...lower, ...upper]);

/** The repository as it would be with `patch`. */
export function withPatch(reader: Reader, patch: Patch): Reader {
  return {
    async read(paths) {
      const texts = await reader.read(paths);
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

const withEndingsOf = (file: string, text: string) => text.replace(/\r?\n/g, file.includes("\r\n") ? "\r\n" : "\n");

/** A reader gives a symbolic link as its target: one bare path. */
const mayBeLink = (text: string) => /^[^\s"'{(=]+$/.test(text);

function edited(text: string | undefined, { path, search, replace }: Edit): string {
  if (text === undefined) throw new ConvergeError(`${path} is not a text file of this repository`);
  if (mayBeLink(text)) throw new ConvergeError(`${path} looks like a symbolic link`);
  if (text.includes("\ufffd")) throw new ConvergeError(`${path} is not UTF-8, so an edit would damage it`);
  const parts = search ? text.split(withEndingsOf(text, search)) : [];
  if (parts.length < 2) throw new ConvergeError(`the text to replace is not in ${path}`);
  if (parts.length > 2) throw new ConvergeError(`the text to replace is in ${path} ${parts.length - 1} times`);
  return parts.join(withEndingsOf(text, replace));
}

/** Applies exact edits in order, and gives the files that they touch. Throws where one does not apply. */
export async function applyEdits(reader: Reader, given: Edit[]): Promise<Patch> {
  const edits = given.map((edit) => ({ ...edit, path: edit.path.trim().replace(/^\.\//, "") }));
  const stray = edits.find(({ path }) => !isRepositoryPath(path));
  if (stray) throw new ConvergeError(`${stray.path} is outside the repository's files`);
  const texts = await reader.read([...new Set(edits.map(({ path }) => path))]);
  for (const edit of edits) texts.set(edit.path, edited(texts.get(edit.path), edit));
  return texts;
}

/** A file's text with an oracle's suggestion in place of the target's lines. */
export function withSuggestion(text: string, { line, endLine = line }: Finding, suggestion: string): string {
  const lines = text.split(/(?<=\n)/);
  const ending = /\r?\n$/.exec(lines[endLine - 1] ?? "")?.[0] ?? "";
  return lines.toSpliced(line - 1, endLine - line + 1, withEndingsOf(text, suggestion) + ending).join("");
}
