import { headLines, removedLines, type Change, type ChangedFile, type Intent, type Line } from "../../core/change.js";

/** Text to scan. Lines that the change did not add give a secret its context, and are redacted too. */
export interface Snippet {
  /** Empty for text that is in no file. */
  path: string;
  /** The commit it comes from, unless it is the net diff. */
  sha?: string;
  /** What it is, if neither a file nor a commit message. */
  kind?: "names" | "description";
  lines: (Line & { added: boolean })[];
}

/** What a rule found in a text. `start` is the offset of the secret. */
export interface Match {
  rule: string;
  /** Decoded, if the snippet holds it in base64. */
  secret: string;
  /** The secret, with whatever else the rule matched. */
  match: string;
  start: number;
  /** The value has no mark of its own, and was matched for the vendor's name beside it. */
  byName?: boolean;
  /** Set for a password in a URL or a connection string. */
  login?: { password: string; host: string };
}

/** A match in a snippet. `first` and `last` index its lines. */
export interface Hit extends Omit<Match, "start"> {
  snippet: Snippet;
  first: number;
  last: number;
  /** Roughly where it is in its first line: decoding shifts it, and gitleaks counts bytes. */
  column: number;
}

export const textOf = (lines: Line[]): string => lines.map(({ text }) => text.replace(/\r$/, "")).join("\n");

export const hitLines = ({ snippet, first, last }: Hit): Snippet["lines"] => snippet.lines.slice(first, last + 1);

interface Position {
  line: number;
  column: number;
}

const textStart: Position = { line: 0, column: 0 };

function positionAfter({ line, column }: Position, text: string): Position {
  const breaks = text.split("\n").length - 1;
  return { line: line + breaks, column: (breaks > 0 ? 0 : column) + text.length - text.lastIndexOf("\n") - 1 };
}

export const windowStep = 24_000;
const longestSecret = 8000;

/** secretlint is quadratic in its matches and runs on our thread, so it gets a little at a time. The windows overlap. */
export function windowsOf(text: string): { content: string; origin: Position }[] {
  const windows = [];
  for (let start = 0, origin = textStart; start < text.length; start += windowStep) {
    const content = text.slice(start, start + windowStep + longestSecret);
    windows.push({ content, origin });
    origin = positionAfter(origin, content.slice(0, windowStep));
  }
  return windows;
}

/** Places the matches of a text that starts at `origin` in the snippet. */
export function hitsOf(snippet: Snippet, text: string, matches: Match[], origin = textStart): Hit[] {
  let [offset, at] = [0, origin];
  return matches
    .toSorted((a, b) => a.start - b.start)
    .map(({ start, ...match }) => {
      at = positionAfter(at, text.slice(offset, start));
      offset = start;
      return { ...match, snippet, first: at.line, last: positionAfter(at, match.secret).line, column: at.column };
    });
}

/** Finds `part` in the hit's lines. One line can hold thousands of secrets, so the search starts near this one. */
export function indexNear({ column }: Hit, written: string, part: string): number {
  const near = written.indexOf(part, column - part.length - 2000);
  return near < 0 ? written.indexOf(part) : near;
}

export const margin = 50;

/** The text on each side of the secret. Of a secret that was decoded, only the match is known. */
export function surroundings(hit: Hit): { before: string; after: string } {
  const written = textOf(hitLines(hit));
  const at = indexNear(hit, written, hit.match);
  const text = at < 0 ? hit.match : written;
  const start = Math.max(0, at) + Math.max(0, hit.match.lastIndexOf(hit.secret));
  const end = start + hit.secret.length;
  return { before: text.slice(Math.max(0, start - 2 * margin), start), after: text.slice(end, end + margin) };
}

export const plainSnippet = (text: string, sha?: string): Snippet => ({
  path: "",
  sha,
  lines: text.split("\n").map((line, index) => ({ line: index + 1, text: line, added: true })),
});

/** The net diff comes first, so that a secret is reported where it is now. */
export function snippetsOf({ files, steps, commits }: Change, intent?: Intent): Snippet[] {
  const net = new Set(files.map(({ key }) => key));
  const head = (file: ChangedFile, sha?: string) => ({ path: file.path, sha, lines: file.hunks.flatMap(headLines) });
  const removed = (file: ChangedFile) => ({
    path: file.path,
    lines: removedLines(file).map((text) => ({ line: 0, text, added: false })),
  });
  const snippets: Snippet[] = [
    ...files.map((file) => head(file)),
    ...files.map(removed),
    ...steps.flatMap((step) => step.files.filter(({ key }) => !net.has(key)).map((file) => head(file, step.sha))),
    ...commits.map(({ message, sha }) => plainSnippet(message, sha)),
    { path: "", kind: "names", lines: namesOf([...files, ...steps.flatMap((step) => step.files)]) },
  ];
  if (intent)
    snippets.push({ ...plainSnippet(`${intent.branch}\n${intent.title}\n${intent.body}`), kind: "description" });
  return snippets.filter(({ lines }) => lines.length > 0);
}

function namesOf(files: ChangedFile[]): Snippet["lines"] {
  const added = new Set(files.filter(({ status }) => ["added", "renamed"].includes(status)).map(({ path }) => path));
  const all = new Set(files.flatMap(({ path, previousPath }) => [path, previousPath ?? path]));
  return [...all].map((path) => ({ line: 0, text: path, added: added.has(path) }));
}
