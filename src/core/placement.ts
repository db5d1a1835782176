import type { Hunk } from "./change.js";

const contextLines = 3;

/** Line comparisons for one file. A file of like lines needs the square of its length. */
const mostWork = 5_000_000;

/** A hunk with less than full context touches the start or the end of its file, so it fits nowhere else. */
export function isAtEdge(hunk: Hunk): boolean {
  const { lines } = hunk;
  const last = lines.slice(-contextLines - 1).filter((line) => !line.startsWith("\\"));
  return [...lines.slice(0, contextLines), ...last.slice(-contextLines)].some((line) => line[0] !== " ");
}

/** The lines before the change, and where each hunk starts among them. */
function undo(hunks: Hunk[], head: string): { lines: string[]; starts: number[] } {
  // A patch and a blob can disagree on a byte order mark or a carriage return.
  const after = head.replace(/^\ufeff/, "").split(head.includes("\r") ? /\r?\n/ : "\n");
  const lines: string[] = [];
  let at = 0;
  const keep = (end: number) => {
    while (at < Math.min(end, after.length)) lines.push(after[at++] ?? "");
  };
  const starts = hunks.map((hunk) => {
    keep(hunk.newStart - 1);
    const start = lines.length;
    for (const line of hunk.lines) {
      if (line.startsWith("-")) lines.push(line.replace(/^-\ufeff?|\r$/g, ""));
      else if (line.startsWith("+")) at++;
      else if (!line.startsWith("\\")) keep(at + 1);
    }
    return start;
  });
  keep(after.length);
  return { lines, starts };
}

/**
 * For each hunk that would fit at another place too, its index and the lines above it at which those places differ.
 * Lines that they share are left out, so that a rebase may change them. Undefined where that takes too long to find.
 */
export function placementOf(hunks: Hunk[], head: string): unknown[] | undefined {
  const { lines, starts } = undo(hunks, head);
  const owned = hunks.map((hunk, index) => lines.slice(starts[index], (starts[index] ?? 0) + hunk.oldLines));
  const positions = new Map(owned.flat().map((line): [string, number[]] => [line, []]));
  lines.forEach((line, index) => positions.get(line)?.push(index));
  let work = 0;
  const placement: unknown[] = [];

  for (const [index, hunk] of hunks.entries()) {
    if (isAtEdge(hunk)) continue;
    const start = starts[index] ?? 0;
    const own = owned[index] ?? [];
    const [rarest = []] = own
      .map((line, offset) => ({ found: positions.get(line) ?? [], offset }))
      .sort((a, b) => a.found.length - b.found.length)
      .slice(0, 1)
      .map(({ found, offset }) => found.map((position) => position - offset));
    work += rarest.length * own.length;
    if (work > mostWork) return undefined;

    let others = rarest.filter(
      (other) => other !== start && own.every((line, offset) => lines[other + offset] === line),
    );
    const above: (string | null)[] = [];
    for (let distance = 1; others.length > 0; distance++) {
      work += others.length;
      if (work > mostWork) return undefined;
      const line = lines[start - distance];
      const alike = others.filter((other) => line !== undefined && lines[other - distance] === line);
      if (alike.length < others.length) above.push(line ?? null);
      others = alike;
    }
    if (above.length > 0) placement.push([index, above]);
  }
  return placement;
}
