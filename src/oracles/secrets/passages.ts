import { headLines, removedLines, type Change, type ChangedFile, type Line } from "../../core/change.js";

/** Text to scan. Lines that the change did not add give a secret its context, and are redacted too. */
export interface Passage {
  /** Empty for a commit message. */
  path: string;
  /** The commit it comes from, unless it is the net diff. */
  sha?: string;
  lines: (Line & { added: boolean })[];
}

/** A scanner's match. `first` and `last` index the passage's lines. */
export interface Hit {
  passage: Passage;
  rule: string;
  /** Decoded, if the passage holds it in base64. */
  secret: string;
  first: number;
  last: number;
}

export const textOf = (lines: Line[]): string => lines.map(({ text }) => text).join("\n");

export const linesOf = ({ passage, first, last }: Hit): Passage["lines"] => passage.lines.slice(first, last + 1);

export const loosePassage = (text: string, sha?: string): Passage => ({
  path: "",
  sha,
  lines: text.split("\n").map((line, index) => ({ line: index + 1, text: line, added: true })),
});

/** The net diff comes first, so that a secret is reported where it stands now. */
export function passagesOf({ files, steps, commits }: Change): Passage[] {
  const net = new Set(files.map(({ key }) => key));
  const head = (file: ChangedFile, sha?: string) => ({ path: file.path, sha, lines: file.hunks.flatMap(headLines) });
  const removed = (file: ChangedFile) => ({
    path: file.path,
    lines: removedLines(file).map((text) => ({ line: 0, text, added: false })),
  });
  return [
    ...files.map((file) => head(file)),
    ...files.map(removed),
    ...steps.flatMap((step) => step.files.filter(({ key }) => !net.has(key)).map((file) => head(file, step.sha))),
    ...commits.map(({ message, sha }) => loosePassage(message, sha)),
  ].filter(({ lines }) => lines.length > 0);
}
