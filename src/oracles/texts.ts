import { applyPatch, reversePatch } from "diff";
import { addedLines, type ChangedFile, type Reader } from "../core/change.js";

/** The files' text at the head, in at most one request. An added file's text is already in its hunks. */
export async function headTexts(files: ChangedFile[], reader: Reader): Promise<Map<string, string>> {
  const paths = new Set(files.filter((file) => file.status !== "added").map((file) => file.path));
  const texts = new Map(paths.size > 0 ? await reader.read([...paths]) : []);
  for (const file of files.filter(({ status }) => status === "added")) {
    const lines = addedLines(file).map(({ text }) => `${text}\n`);
    texts.set(file.path, lines.join(""));
  }
  return texts;
}

/** The text before the change, give or take a final newline. */
export function baseText(file: ChangedFile, head: string): string | undefined {
  const hunks = file.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !line.startsWith("\\")) }));
  const patch = reversePatch({ oldFileName: "", newFileName: "", oldHeader: "", newHeader: "", hunks });
  // The hunks say exactly where they belong, and a patch and a blob can disagree on a BOM or a carriage return.
  const base = applyPatch(head, patch, { compareLine: () => true, autoConvertLineEndings: false });
  return base === false ? undefined : base;
}

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;
