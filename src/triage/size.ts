import type { ChangedFile } from "../core/change.js";
import { isTest } from "./paths.js";

interface Size {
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
const lengthOf = (line: string) => 1 + Math.floor(line.length / lineWidth);

/** Comparing more lines than this would hold the event loop, so the added lines past it all count as fresh. */
const mostCompared = 20_000;

export function measureSize(files: ChangedFile[]): Size {
  const old = new Set<string>();
  const distinct = new Set<string>();
  let changed = 0;
  let product = 0;
  let compared = 0;
  let uncompared = 0;
  for (const file of files) {
    const before = changed;
    for (const hunk of file.hunks) {
      for (const line of hunk.lines) {
        const isAdded = line[0] === "+";
        if (!isAdded && line[0] !== "-") continue;
        changed += lengthOf(line);
        if (compared++ < mostCompared) (isAdded ? distinct : old).add(line.slice(1).trim());
        else if (isAdded) uncompared += lengthOf(line);
      }
    }
    if (!isTest(file.path)) product += changed - before;
  }
  const fresh = [...distinct].filter((line) => !old.has(line) && /\w/.test(line) && !commentOrImport.test(line));
  const branches = fresh.filter((line) => branch.test(line)).length;
  return { fresh: fresh.reduce((sum, line) => sum + lengthOf(line), uncompared), branches, changed, product };
}
