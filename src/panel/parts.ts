import type { ChangedFile } from "../core/change.js";
import { blocksOf, type Block } from "../models/prompt.js";

/** What one critic reads in one call. */
export type Part = Block[];

/** About 11,000 tokens: a critic that is given more misses more. */
const partChars = 40_000;

const sizeOf = (blocks: Block[]): number => blocks.reduce((size, block) => size + block.text.length, 0);

export const filesIn = (blocks: Block[]): ChangedFile[] => [...new Set(blocks.map((block) => block.file))];

/** False for a file with no patch, and for one with a line that no part can hold, as a minified bundle has. */
export const isReadable = (file: ChangedFile): boolean =>
  !file.opaque && file.hunks.every((hunk) => hunk.lines.every((line) => line.length < partChars));

/** Packs the files in the order given. Only a file that is larger than a part is spread over several. */
export function split(files: ChangedFile[]): Part[] {
  const parts: Part[] = [];
  for (const blocks of files.map(blocksOf)) {
    const units = sizeOf(blocks) > partChars ? blocks.map((block) => [block]) : [blocks];
    for (const unit of units) {
      const last = parts.at(-1);
      if (last && sizeOf(last) + sizeOf(unit) <= partChars) last.push(...unit);
      else parts.push(unit);
    }
  }
  return parts;
}
