import { addedLines, removedLines, type ChangedFile } from "../core/change.js";

export interface Size {
  /** Distinct added lines that are not blank, a comment, an import or a removed line put back elsewhere. */
  fresh: number;
  /** The fresh lines that branch or loop. */
  branches: number;
  /** Every line added or removed. */
  changed: number;
}

const commentOrImport = /^(\/\/|# |import |(\/\*|\* )(?!.*\*\/.))/;
const branch = /\b(if|elif|elsif|unless|for|foreach|while|case|catch|except|rescue)\b/;

/** A minified file is no smaller for being on one line. */
const lineWidth = 200;
const countLines = (lines: string[]) => lines.reduce((sum, line) => sum + 1 + Math.floor(line.length / lineWidth), 0);

export function sizeOf(files: ChangedFile[]): Size {
  const added = files.flatMap(addedLines).map(({ text }) => text.trim());
  const removed = files.flatMap(removedLines).map((text) => text.trim());
  const old = new Set(removed);
  const fresh = [...new Set(added)].filter((line) => !old.has(line) && /\w/.test(line) && !commentOrImport.test(line));
  return {
    fresh: countLines(fresh),
    branches: fresh.filter((line) => branch.test(line)).length,
    changed: countLines(added) + countLines(removed),
  };
}
