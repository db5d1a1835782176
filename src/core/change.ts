import type { StructuredPatchHunk } from "diff";
import { digest } from "./digest.js";

/** Each of `lines` starts with "+", "-", " " or "\". */
export type Hunk = StructuredPatchHunk;

export interface ChangedFile {
  path: string;
  previousPath?: string;
  status: "added" | "removed" | "modified" | "renamed";
  additions: number;
  deletions: number;
  /** Empty for a binary file, a pure rename and a file that could not be read. */
  hunks: Hunk[];
  /** Why there are no hunks although the content changed. */
  opaque?: "binary" | "too-large";
  /** Set where the head has no regular file here. The hunks then hold the link's target, or the commit id. */
  type?: "symlink" | "submodule";
  /** Set where the hunks were decoded from UTF-16. To git and GitHub such a file is binary. */
  encoding?: "utf-16";
  /** Names this file's patch, where it lands and its mode. It survives a rebase that only moves the lines. */
  key: string;
}

export interface Commit {
  sha: string;
  message: string;
  author: { name: string; email: string; login?: string };
}

/** A head against its merge base. */
export interface Change {
  files: ChangedFile[];
  commits: Commit[];
  /** What each commit adds by itself: for a merge, the lines that no parent has. Empty where `files` says it all. */
  steps: { sha: string; files: ChangedFile[] }[];
  /** Anything that could not be fetched, other than an opaque file, in words for the summary. */
  gaps: string[];
}

/** What the author says the change is for. Untrusted text. */
export interface Intent {
  title: string;
  body: string;
  /** The account that opened the pull request; empty for a local branch. */
  author: string;
  branch: string;
  baseBranch: string;
}

export interface Line {
  line: number;
  text: string;
}

export type Hit = Line & { path: string };

/** The repository at the head. */
export interface Reader {
  /**
   * Missing, binary and oversized files are left out. Ask for many at once: on GitHub a call is a request.
   * UTF-16 is decoded, or with `utf8` left out, as it must be for a text that is to be written back.
   */
  read(paths: string[], options?: { utf8?: boolean }): Promise<Map<string, string>>;
  /** What is at each of these paths, if anything. A link is a file, and so is one that `read` leaves out. */
  entriesAt(paths: string[]): Promise<Map<string, "file" | "folder">>;
  /** Lines that hold `text` exactly, at most `limit`. Throws where the repository cannot be searched. */
  search(text: string, limit: number): Promise<Hit[]>;
  /**
   * Every line that holds one of these identifiers as a whole word, in one pass over the files with these extensions,
   * or over all. Throws where the repository cannot be searched.
   */
  usesOf(names: string[], extensions?: string[]): Promise<Hit[]>;
  /** Starts what a search would have to wait for. */
  prefetch?(): void;
}

export type FileFacts = Pick<
  ChangedFile,
  "path" | "previousPath" | "status" | "hunks" | "opaque" | "type" | "encoding"
>;

export const countLines = (hunks: Hunk[], sign: "+" | "-"): number =>
  hunks.reduce((sum, { lines }) => lines.reduce((count, line) => count + Number(line[0] === sign), sum), 0);

/**
 * `blob` is the new content's object id, which stands in for the patch of an opaque file. `extra` is what the lines do
 * not show. Stored sign-offs name these keys, so a key with no `extra` must never change.
 */
export function changedFile(facts: FileFacts, blob = "", extra: unknown[] = []): ChangedFile {
  const lines: string[] = [];
  // Several times as fast as flatMap, which counts where a file has 300,000 lines.
  for (const hunk of facts.hunks) for (const line of hunk.lines) lines.push(line);
  return {
    ...facts,
    additions: countLines(facts.hunks, "+"),
    deletions: countLines(facts.hunks, "-"),
    key: digest([facts.path, facts.previousPath, facts.status, facts.opaque ? blob : lines, ...extra], 16),
  };
}

/** Names a set of patches, whatever commits carry them. */
export const patchKey = (files: ChangedFile[]): string => digest(files.map((file) => file.key).sort());

/** The added and context lines of a hunk, numbered as at the head. */
export function headLines(hunk: Hunk): (Line & { added: boolean })[] {
  return hunk.lines
    .filter((line) => !line.startsWith("-") && !line.startsWith("\\"))
    .map((line, index) => ({ line: hunk.newStart + index, text: line.slice(1), added: line.startsWith("+") }));
}

export const addedLines = (file: ChangedFile): Line[] => file.hunks.flatMap(headLines).filter((line) => line.added);

export const removedLines = (file: ChangedFile): string[] =>
  file.hunks.flatMap((hunk) => hunk.lines.filter((line) => line.startsWith("-")).map((line) => line.slice(1)));

export const changedLineCount = (files: ChangedFile[]): number =>
  files.reduce((sum, file) => sum + file.additions + file.deletions, 0);

/** Both paths of a rename. */
export const pathsOf = (file: Pick<ChangedFile, "path" | "previousPath">): string[] =>
  file.previousPath ? [file.path, file.previousPath] : [file.path];

/** GitHub rejects a whole review unless each comment's range lies inside one hunk. */
export function canAnchor(files: ChangedFile[], path: string, line: number, endLine = line): boolean {
  const hunks = files.find((file) => file.path === path && !file.encoding)?.hunks ?? [];
  return line <= endLine && hunks.some((hunk) => line >= hunk.newStart && endLine < hunk.newStart + hunk.newLines);
}
