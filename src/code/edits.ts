import type { ChangedFile } from "../core/change.js";
import { codeOf, isImport } from "./lexical.js";

export interface DiffLine {
  sign: string;
  /** At the head. A removed line has the number of the line that follows it. */
  line: number;
  /** Without comments and the content of strings, and empty for an import. */
  code: string;
}

export function diffLines({ path, hunks }: ChangedFile): DiffLine[] {
  return hunks.flatMap((hunk) => {
    let next = hunk.newStart;
    return hunk.lines.flatMap((text) => {
      const [sign = " "] = text;
      if (sign === "\\") return [];
      const code = codeOf(path, text.slice(1));
      return { sign, line: sign === "-" ? next : next++, code: isImport(code) ? "" : code };
    });
  });
}

/** The lines that add or remove more than a comment or an import. */
export const editsOf = (file: ChangedFile): DiffLine[] =>
  diffLines(file).filter(({ sign, code }) => sign !== " " && code.trim());

/** A file with more changed lines than this is all but rewritten, and its diff holds its own context. */
const mostEdits = 2000;

/** Whether the file was there before, and its diff leaves out code that may matter. */
export const isEdited = ({ status, type, additions, deletions }: ChangedFile): boolean =>
  status !== "added" && !type && additions + deletions > 0 && additions + deletions <= mostEdits;
