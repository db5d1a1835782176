import type { ChangedFile } from "../core/change.js";

/** About 11,000 tokens: a critic that is given more misses more. */
export const partChars = 40_000;

/** False for a file with no patch, and for one with a line that no part can hold, as a minified bundle has. */
export const isReadable = (file: ChangedFile): boolean =>
  !file.opaque && file.hunks.every((hunk) => hunk.lines.every((line) => line.length < partChars));
