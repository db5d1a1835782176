import { parsePatch, structuredPatch } from "diff";
import { changedFile, type ChangedFile, type Hunk } from "./change.js";

/** Parses one file's hunks as GitHub's `patch` field has them. */
export const parseHunks = (patch: string): Hunk[] => parsePatch(patch)[0]?.hunks ?? [];

/** Parses git's diff format. Anything before the first file, such as a commit message, is passed over. */
export function parseDiff(text: string): ChangedFile[] {
  return text
    .split(/(?<=^|\n)(?=diff --git )/)
    .filter((section) => section.startsWith("diff --git "))
    .flatMap((section) => parsePatch(section).map((patch) => ({ patch, section })))
    .map(({ patch, section }) => {
      const before = patch.oldFileName?.replace(/^a\//, "") ?? "";
      const after = patch.newFileName?.replace(/^b\//, "") ?? "";
      const status = patch.isCreate ? "added" : patch.isDelete ? "removed" : patch.isRename ? "renamed" : "modified";
      return changedFile(
        {
          path: patch.isDelete ? before : after,
          previousPath: patch.isRename ? before : undefined,
          status,
          hunks: patch.hunks,
          opaque: patch.isBinary ? "binary" : undefined,
        },
        /^index \w+\.\.(\w+)/m.exec(section)?.[1],
      );
    });
}

/** Diffing takes time with the square of the edits. */
const mostEdits = 4000;

/** For a file that came with no patch. Past `mostEdits` it counts as rewritten, so that every line is scanned. */
export function diffTexts(before: string, after: string): Hunk[] {
  const hunks = (from: string, to: string) => structuredPatch("", "", from, to, "", "", { context: 3 }).hunks;
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: mostEdits });
  if (patch) return patch.hunks;
  const [removal] = hunks(before, "");
  const [addition] = hunks("", after);
  return [
    {
      oldStart: 1,
      oldLines: removal?.oldLines ?? 0,
      newStart: 1,
      newLines: addition?.newLines ?? 0,
      lines: [...(removal?.lines ?? []), ...(addition?.lines ?? [])],
    },
  ];
}
