import { z } from "zod";
import type { Reader } from "./change.js";
import { ConvergeError } from "./errors.js";
import { isRepositoryPath } from "./sandbox.js";

export const TextEdit = z.object({ path: z.string(), search: z.string(), replace: z.string() });
export type TextEdit = z.infer<typeof TextEdit>;

const endingsIn = (text: string) => text.match(/\r?\n/g) ?? [];

/** A file may mix its line endings. A line that stays keeps its own, and a new one gets the file's usual one. */
export function withEndingsOf(file: string, old: string, text: string): string {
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

/** The text of a file that can be written back, or deleted by a diff. Throws for any other. */
export async function readEditable(reader: Reader, path: string): Promise<string> {
  const text = (await reader.read([path], { utf8: true })).get(path);
  if (text === undefined) throw new ConvergeError(`${path} is not a UTF-8 text file of this repository`);
  if (mayBeLink(text)) throw new ConvergeError(`${path} looks like a symbolic link`);
  if (text.includes("\ufffd")) throw new ConvergeError(`${path} is not UTF-8, so an edit would damage it`);
  return text;
}

/** The path as git spells it. Throws where it is outside the repository. */
export function pathOfEdit(given: string): string {
  const path = given.trim().replace(/^\.\//, "");
  if (!isRepositoryPath(path)) throw new ConvergeError(`${path} is outside the repository's files`);
  return path;
}

function applyEdit(text: string, { path, search, replace }: TextEdit): string {
  const [before = "", ...rest] = search ? withLf(text).split(withLf(search)) : [];
  if (rest.length === 0) throw new ConvergeError(`the text to replace is not in ${path}`);
  if (rest.length > 1) throw new ConvergeError(`the text to replace is in ${path} ${rest.length} times`);
  const [from, to] = [offsetIn(text, before.length), offsetIn(text, before.length + withLf(search).length)];
  return text.slice(0, from) + withEndingsOf(text, text.slice(from, to), replace) + text.slice(to);
}

/** Applies exact edits in order, and gives the files that they touch. Throws where one does not apply. */
export async function applyEdits(reader: Reader, given: TextEdit[]): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  for (const edit of given.map((each) => ({ ...each, path: pathOfEdit(each.path) })))
    texts.set(edit.path, applyEdit(texts.get(edit.path) ?? (await readEditable(reader, edit.path)), edit));
  return texts;
}
