import { changedFile, type ChangedFile } from "../core/change.js";
import { diffTexts, parseHunks } from "../core/diff.js";
import { limits } from "../core/limits.js";
import { describeBlobs, readTexts } from "./blobs.js";
import type { GitHub } from "./client.js";

/** A file as GitHub's REST API lists it. */
export interface Listed {
  filename: string;
  previous_filename?: string;
  status: string;
  patch?: string;
}

/** All the text that one run fetches for files that came with no patch. */
const mostBytes = 4 * limits.fileBytes;

function placeOf({
  filename,
  previous_filename,
  status,
}: Listed): Pick<ChangedFile, "path" | "previousPath" | "status"> {
  if (status === "renamed") return { path: filename, previousPath: previous_filename, status };
  if (status === "removed") return { path: filename, status };
  return { path: filename, status: status === "added" || status === "copied" ? "added" : "modified" };
}

/** GitHub sends no patch for a binary file, a pure rename or a large diff. Those are fetched and diffed here. */
export async function filesOf(github: GitHub, listed: Listed[], base: string, head: string): Promise<ChangedFile[]> {
  const sides = (file: Listed) =>
    [`${base}:${file.previous_filename ?? file.filename}`, `${head}:${file.filename}`] as const;
  const patchless = listed.filter((file) => !file.patch);
  const blobs = await describeBlobs(github, patchless.flatMap(sides));
  const blobsOf = (file: Listed) => sides(file).map((name) => blobs.get(name));
  const isSame = (file: Listed) => blobsOf(file).every((blob, _, [before]) => blob && blob.oid === before?.oid);

  let bytes = 0;
  const wanted = patchless
    .filter((file) => !isSame(file) && !blobsOf(file).findLast(Boolean)?.isBinary)
    .filter(
      (file) =>
        (bytes += blobsOf(file).reduce((sum, blob) => sum + Math.min(blob?.byteSize ?? 0, limits.fileBytes), 0)) <=
        mostBytes,
    );
  const texts = await readTexts(
    github,
    wanted.flatMap(sides).filter((name) => blobs.has(name)),
  );

  return listed.map((file) => {
    const place = placeOf(file);
    if (file.patch || isSame(file)) return changedFile({ ...place, hunks: parseHunks(file.patch ?? "") });
    const [before, after] = sides(file).map((name) => texts.get(name));
    if ((place.status === "removed" ? before : after) !== undefined) {
      return changedFile({ ...place, hunks: diffTexts(before ?? "", after ?? "") });
    }
    const blob = blobsOf(file).findLast(Boolean);
    return changedFile({ ...place, hunks: [], opaque: blob?.isBinary ? "binary" : "too-large" }, blob?.oid ?? head);
  });
}
