import { applyPatch, reversePatch } from "diff";
import type { ChangedFile, Reader } from "../core/change.js";

/** The text of `wanted` at the head, in one read. An added file's text is already in its hunks. */
export async function headTexts(wanted: string[], files: ChangedFile[], reader: Reader): Promise<Map<string, string>> {
  const unique = new Set(wanted);
  const isInHunks = ({ status, opaque, type }: ChangedFile) => status === "added" && !opaque && !type;
  const inHunks = files.filter((file) => unique.has(file.path) && isInHunks(file));
  for (const { path } of inHunks) unique.delete(path);
  const texts = new Map(unique.size > 0 ? await reader.read([...unique]) : []);
  for (const { path, hunks } of inHunks) {
    const marked = hunks.map((hunk) => hunk.lines.filter((line) => line.startsWith("+")).join("\n")).join("\n");
    texts.set(path, marked && `${marked.slice(1).replaceAll("\n+", "\n")}\n`);
  }
  return texts;
}

export const hasNewText = (file: ChangedFile): boolean => file.status !== "removed" && file.hunks.length > 0;

/** From the root, which is "", to the file's own folder. The others end in a slash. */
export const foldersAbove = (path: string): string[] => [
  "",
  ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1)),
];

/** The text before the change, give or take a final newline. */
export function baseText(file: ChangedFile, head: string): string | undefined {
  const hunks = file.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !line.startsWith("\\")) }));
  const patch = reversePatch({ oldFileName: "", newFileName: "", oldHeader: "", newHeader: "", hunks });
  // The hunks say exactly where they belong, and a patch and a blob can disagree on a BOM or a carriage return.
  const base = applyPatch(head, patch, { compareLine: () => true, autoConvertLineEndings: false });
  return base === false ? undefined : base;
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

export const foldersOf = (path: string) =>
  foldersAbove(path)
    .slice(1)
    .map((folder) => folder.slice(0, -1));

/** Why no file can be added at `path`. */
export async function whyTaken(reader: Reader, path: string): Promise<string | undefined> {
  const entries = await reader.entriesAt([...foldersOf(path), path]);
  const file = foldersOf(path).find((folder) => entries.get(folder) === "file");
  if (file) return `${file} is not a folder, so nothing can be added in it`;
  return entries.has(path) ? `${path} exists, so it cannot be added` : undefined;
}
