import type { ChangedFile } from "../core/change.js";
import { isTest } from "./paths.js";

export interface Size {
  /** Distinct added lines that are not blank, a comment, an import or a removed line put back elsewhere. */
  fresh: number;
  /** The fresh lines that branch or loop. */
  branches: number;
  /** Every line added or removed. */
  changed: number;
  /** Those of `changed` outside the tests. */
  product: number;
}

const commentOrImport = /^(\/\/|# |import |(\/\*|\* )(?!.*\*\/.))/;
const branch = /\b(if|elif|elsif|unless|for|foreach|while|case|catch|except|rescue)\b/;

/** A minified file is no smaller for being on one line. */
const lineWidth = 200;
const countLines = (lines: string[]) => lines.reduce((sum, line) => sum + 1 + Math.floor(line.length / lineWidth), 0);

export function sizeOf(files: ChangedFile[]): Size {
  const old = new Set<string>();
  const distinct = new Set<string>();
  let changed = 0;
  let product = 0;
  for (const file of files) {
    const lines = file.hunks.flatMap((hunk) => hunk.lines.filter((line) => line[0] === "+" || line[0] === "-"));
    for (const line of lines) (line[0] === "+" ? distinct : old).add(line.slice(1).trim());
    changed += countLines(lines);
    if (!isTest(file.path)) product += countLines(lines);
  }
  const fresh = [...distinct].filter((line) => !old.has(line) && /\w/.test(line) && !commentOrImport.test(line));
  return { fresh: countLines(fresh), branches: fresh.filter((line) => branch.test(line)).length, changed, product };
}
