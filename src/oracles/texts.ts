import { applyPatch, reversePatch } from "diff";
import { type ChangedFile, type Reader } from "../core/change.js";

/** The text of the files, and of any `others`, at the head, in one read. An added file's text is already in its hunks. */
export async function headTexts(
  files: ChangedFile[],
  reader: Reader,
  others: string[] = [],
): Promise<Map<string, string>> {
  const added = new Map(
    files.filter((file) => file.status === "added" && !file.opaque).map((file) => [file.path, file]),
  );
  const paths = [...new Set([...files.map((file) => file.path), ...others])].filter((path) => !added.has(path));
  const texts = new Map(paths.length > 0 ? await reader.read(paths) : []);
  for (const [path, { hunks }] of added) {
    const marked = hunks.map((hunk) => hunk.lines.filter((line) => line.startsWith("+")).join("\n")).join("\n");
    texts.set(path, marked && `${marked.slice(1).replaceAll("\n+", "\n")}\n`);
  }
  return texts;
}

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
