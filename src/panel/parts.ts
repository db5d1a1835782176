import type { ChangedFile, Hunk } from "../core/change.js";
import { fence, plainLine } from "../text/escape.js";

/** A run of diff lines from one hunk, under the number that its first line has at the head. */
export interface Block {
  file: ChangedFile;
  line: number;
  text: string;
}

/** What one critic reads in one call. */
export type Part = Block[];

const blockChars = 4000;
/** About 11,000 tokens: a critic that is given more misses more. */
const partChars = 40_000;

const sizeOf = (blocks: Block[]): number => blocks.reduce((size, block) => size + block.text.length, 0);

export const filesIn = (blocks: Block[]): ChangedFile[] => [...new Set(blocks.map((block) => block.file))];

function cut(file: ChangedFile, hunk: Hunk): Block[] {
  const blocks: Block[] = [];
  let line = hunk.newStart;
  let block: Block | undefined;
  for (const text of hunk.lines.filter((text) => !text.startsWith("\\"))) {
    if (!block || block.text.length + text.length > blockChars) {
      block = { file, line, text: `@@ ${line}` };
      blocks.push(block);
    }
    block.text += `\n${text.replace(/\r$/, "")}`;
    if (!text.startsWith("-")) line++;
  }
  return blocks;
}

export function blocksOf(file: ChangedFile): Block[] {
  if (file.hunks.length === 0) return [{ file, line: 1, text: "(no line changed)" }];
  return file.hunks.flatMap((hunk) => cut(file, hunk));
}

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

function heading({ path, previousPath, status }: ChangedFile): string {
  const remark = previousPath ? ` (was ${previousPath})` : status === "modified" ? "" : ` (${status})`;
  return plainLine(`# ${path}${remark}`);
}

export function renderDiff(blocks: Block[]): string {
  const texts = blocks.map(({ file, text }, index) =>
    blocks[index - 1]?.file === file ? text : `${heading(file)}\n${text}`,
  );
  return fence(texts.join("\n"), "diff");
}
