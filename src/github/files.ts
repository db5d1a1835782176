import { changedFile, type ChangedFile } from "../core/change.js";
import { diffTexts, parseHunks } from "../core/diff.js";
import { limits } from "../core/limits.js";
import { describeBlobs, readTexts, type Blob } from "./blobs.js";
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

function placeOf(file: Listed): Pick<ChangedFile, "path" | "previousPath" | "status"> {
  const { filename: path, status } = file;
  if (status === "renamed") return { path, previousPath: file.previous_filename, status };
  if (status === "removed") return { path, status };
  return { path, status: status === "added" || status === "copied" ? "added" : "modified" };
}

const isUnchanged = ([before, after]: (Blob | undefined)[]) => before !== undefined && before.oid === after?.oid;

/** The sides to fetch: those of each text file whose content changed, as far as `mostBytes` goes. */
function worthFetching(pairs: string[][], blobs: Map<string, Blob>): string[] {
  const wanted: string[] = [];
  let bytes = 0;
  for (const names of pairs) {
    const sides = names.map((name) => blobs.get(name));
    if (isUnchanged(sides) || sides.findLast(Boolean)?.isBinary) continue;
    for (const blob of sides) bytes += Math.min(blob?.byteSize ?? 0, limits.fileBytes);
    if (bytes <= mostBytes) wanted.push(...names.filter((name) => blobs.has(name)));
  }
  return wanted;
}

/** GitHub sends no patch for a binary file, a pure rename or a large diff. Those are fetched and diffed here. */
export async function filesOf(github: GitHub, listed: Listed[], base: string, head: string): Promise<ChangedFile[]> {
  const namesOf = (file: Listed) => [`${base}:${file.previous_filename ?? file.filename}`, `${head}:${file.filename}`];
  const pairs = listed.filter((file) => !file.patch).map(namesOf);
  const blobs = await describeBlobs(github, pairs.flat());
  const texts = await readTexts(github, worthFetching(pairs, blobs));

  return listed.map((file) => {
    const place = placeOf(file);
    const sides = namesOf(file).map((name) => blobs.get(name));
    if (file.patch || isUnchanged(sides)) return changedFile({ ...place, hunks: parseHunks(file.patch ?? "") });
    const [before, after] = namesOf(file).map((name) => texts.get(name));
    if ((place.status === "removed" ? before : after) !== undefined) {
      return changedFile({ ...place, hunks: diffTexts(before ?? "", after ?? "") });
    }
    const blob = sides.findLast(Boolean);
    return changedFile({ ...place, hunks: [], opaque: blob?.isBinary ? "binary" : "too-large" }, blob?.oid ?? head);
  });
}
