import { parsePatch, structuredPatch } from "diff";
import type { ChangedFile, Hunk } from "./change.js";

/** One file of a diff. */
export type FilePatch = Pick<ChangedFile, "path" | "previousPath" | "status" | "hunks">;

/** Parses one file's hunks as GitHub's `patch` field has them. */
export const parseHunks = (patch: string): Hunk[] => parsePatch(patch)[0]?.hunks ?? [];

/** Parses git's diff format. Anything before the first file, such as a commit message, is passed over. */
export function parseDiff(text: string): FilePatch[] {
  const patches = text
    .split(/(?<=^|\n)(?=diff --git )/)
    .filter((section) => section.startsWith("diff --git "))
    .flatMap((section) => parsePatch(section))
    .map((patch): FilePatch => {
      const before = patch.oldFileName?.replace(/^a\//, "") ?? "";
      const after = patch.newFileName?.replace(/^b\//, "") ?? "";
      return {
        path: patch.isDelete ? before : after,
        previousPath: patch.isRename ? before : undefined,
        status: patch.isCreate ? "added" : patch.isDelete ? "removed" : patch.isRename ? "renamed" : "modified",
        hunks: patch.hunks,
      };
    });
  return joinTypeChanges(patches);
}

/** A file that becomes a link, or the reverse, is listed as a removal and an addition. It is one changed file. */
export function joinTypeChanges<T extends FilePatch>(files: T[]): T[] {
  const joined = new Map<string, T>();
  for (const file of files) {
    const other = joined.get(file.path);
    const sides = other && (other.status === "removed" ? [other, file] : [file, other]);
    const hunks = sides?.every((side) => side.hunks.length > 0) ? sides.flatMap((side) => side.hunks) : [];
    joined.set(file.path, sides ? { ...file, ...sides[1], status: "modified", hunks } : file);
  }
  return [...joined.values()];
}

/** Counts without splitting, which would take far more memory than the text does. */
export function countNewlines(content: string | Buffer): number {
  let count = 0;
  const next = (from: number) =>
    typeof content === "string" ? content.indexOf("\n", from) : content.indexOf(10, from);
  for (let at = next(0); at >= 0; at = next(at + 1)) count++;
  return count;
}

/** Diffing takes time with the square of the edits. */
const mostEdits = 4000;

/** For a file that came with no patch. Past `mostEdits` it counts as rewritten, so that every line is scanned. */
export function diffTexts(before: string, after: string): Hunk[] {
  const patch =
    before && after && structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: mostEdits });
  return patch ? patch.hunks : rewrite(before, after);
}

/** The same diff, made a step at a time where it is large, so that a server goes on answering. */
export async function diffLargeTexts(before: string, after: string): Promise<Hunk[]> {
  if (!before || !after || before.length + after.length < 100_000) return diffTexts(before, after);
  if (Math.abs(countNewlines(before) - countNewlines(after)) > mostEdits + 1) return rewrite(before, after);
  const patch = await new Promise<{ hunks: Hunk[] } | undefined>((callback) => {
    structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: mostEdits, callback });
  });
  return patch ? patch.hunks : rewrite(before, after);
}

/** Every line removed, and every line added. */
export function rewrite(before: string, after: string): Hunk[] {
  const side = (text: string, sign: string) => {
    const lines = text.split("\n").map((line) => sign + line);
    if (text === "" || text.endsWith("\n")) return { count: lines.length - 1, lines: lines.slice(0, -1) };
    return { count: lines.length, lines: [...lines, "\\ No newline at end of file"] };
  };
  const [removed, added] = [side(before, "-"), side(after, "+")];
  const lines = removed.lines.concat(added.lines);
  return lines.length > 0 ? [{ oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines }] : [];
}
