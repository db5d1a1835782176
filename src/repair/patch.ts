import { changedFile, type ChangedFile, type Hunk, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import { withEndingsOf } from "../core/edits.js";
import type { Finding } from "../core/finding.js";
import type { Patch } from "../core/sandbox.js";

export const mergePatches = (lower: Patch, upper: Patch): Patch => new Map([...lower, ...upper]);

/** The repository as it would be with `patch`. */
export function withPatch(reader: Reader, patch: Patch): Reader {
  return {
    ...reader,
    async read(paths, options) {
      const texts = await reader.read(paths, options);
      return new Map([...texts].map(([path, text]) => [path, patch.get(path) ?? text]));
    },
    async search(text, limit) {
      const patched = [...patch]
        .flatMap(([path, content]) => content.split("\n").map((line, index) => ({ path, line: index + 1, text: line })))
        .filter((line) => line.text.includes(text));
      const others = (await reader.search(text, limit)).filter(({ path }) => !patch.has(path));
      return [...patched, ...others].slice(0, limit);
    },
  };
}

export const filesOf = ({ before, patch }: { before: Patch; patch: Patch }): ChangedFile[] =>
  [...patch].map(([path, text]) =>
    changedFile({ path, status: "modified", hunks: diffTexts(before.get(path) ?? "", text) }),
  );

/** Where a line is after a diff; undefined if the diff edits it. */
export function lineAfter(hunks: Hunk[], line: number): number | undefined {
  const hunk = hunks.findLast(({ oldStart }) => oldStart <= line);
  if (!hunk) return line;
  let [before, after] = [hunk.oldStart, hunk.newStart];
  for (const [mark] of hunk.lines) {
    if (before === line && (mark === "-" || mark === " ")) return mark === " " ? after : undefined;
    if (mark === "-" || mark === " ") before++;
    if (mark === "+" || mark === " ") after++;
  }
  return line - before + after;
}

/** A file's text with a suggestion in place of the target's lines. */
export function withSuggestion(text: string, { line, endLine = line }: Finding, suggestion: string): string {
  const lines = text.split(/(?<=\n)/);
  const old = lines.slice(line - 1, endLine).join("");
  const replaced = withEndingsOf(text, old, suggestion + (old.endsWith("\n") ? "\n" : ""));
  return lines.toSpliced(line - 1, endLine - line + 1, replaced).join("");
}
