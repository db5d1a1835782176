import { z } from "zod";
import { countLines, type Change } from "../core/change.js";
import { joinTypeChanges, parseHunks, type FilePatch } from "../core/diff.js";
import { completeListing, hasPatch, isProse, needsPlacement, type ListedFile } from "../core/listing.js";
import { describePaths, describeEntries, knownTexts, loadBlobs, type Wanted } from "./blobs.js";
import type { GitHub } from "./client.js";

/** A file as GitHub's REST API lists it. */
export const RestFile = z.object({
  filename: z.string().min(1),
  previous_filename: z.string().nullish(),
  status: z.enum(["added", "removed", "modified", "renamed", "copied", "changed", "unchanged"]),
  additions: z.number(),
  deletions: z.number(),
  patch: z.string().nullish(),
});
export type RestFile = z.infer<typeof RestFile>;

/** The files that differ between two commits. A merge's other parents are `others`. */
export interface Comparison {
  base: string;
  sha: string;
  files: FilePatch[];
  others?: string[];
}

/** A patch that does not add up counts as none, so the file is fetched and diffed here. */
function hunksOf({ patch, additions, deletions }: RestFile): FilePatch["hunks"] {
  try {
    const hunks = parseHunks(patch ?? "");
    return countLines(hunks, "+") === additions && countLines(hunks, "-") === deletions ? hunks : [];
  } catch {
    return [];
  }
}

export function patchesOf(files: RestFile[]): FilePatch[] {
  const patches = files.map((file): FilePatch => {
    const { filename: path, status } = file;
    const hunks = hunksOf(file);
    if (status === "renamed") return { path, previousPath: file.previous_filename ?? undefined, status, hunks };
    if (status === "removed") return { path, status, hunks };
    // The patch of a copy is against its source, and the lines that it shares with that are new here too.
    if (status === "copied") return { path, status: "added", hunks: [] };
    return { path, status: status === "added" ? status : "modified", hunks };
  });
  return joinTypeChanges(patches);
}

/** REST does not give modes. A link's target ends in no newline, and a submodule's patch names a commit. */
const mayBeLink = ({ hunks }: FilePatch) =>
  hunks.some(({ lines }) => lines.some((line) => /^(\\|.Subproject commit )/.test(line)));

const needsEntries = (file: FilePatch) =>
  !hasPatch(file) || (file.status !== "removed" && (!isProse(file.path) || mayBeLink(file) || needsPlacement(file)));

/** Fetches what the patches do not show: modes, the lines around a hunk, and files that came with no patch. */
export async function completeFiles(
  github: GitHub,
  whole: Comparison,
  steps: Comparison[],
): Promise<Pick<Change, "files" | "steps">> {
  const wanted = new Map<string, Wanted>();
  const want = (sha: string, path: string, withText = false) => {
    const name = `${sha}:${path}`;
    wanted.set(name, { sha, path, withText: withText || wanted.get(name)?.withText });
    return name;
  };
  const namesIn = ({ base, sha, files, others }: Comparison, isWhole: boolean) =>
    files.map((file) => {
      const { path, previousPath = path, status } = file;
      const needsBoth = isWhole ? needsEntries(file) : !hasPatch(file);
      // A rename with no patch is as a rule a pure one. The linters go on to read what was modified.
      const toDiff = !hasPatch(file) && status !== "renamed" && !others;
      const toRead = isWhole && hasPatch(file) && status !== "added";
      return {
        file,
        before: needsBoth && status !== "added" ? want(base, previousPath, toDiff) : "",
        after: (needsBoth || others) && status !== "removed" ? want(sha, path, toDiff || toRead) : "",
        others: status === "removed" ? [] : (others?.map((other) => ({ sha: other, path })) ?? []),
      };
    });
  const [wholeNames = [], ...stepNames] = [namesIn(whole, true), ...steps.map((step) => namesIn(step, false))];

  const elsewhere = stepNames.flat().flatMap(({ others }) => others);
  const [described, inOthers] = await Promise.all([
    describeEntries(github, [...wanted.values()]),
    describePaths(github, elsewhere),
  ]);
  const entries = new Map([...wanted.keys()].map((name, index) => [name, described[index]]));
  const otherEntries = new Map(elsewhere.map((place, index) => [place, inOthers[index]]));
  const listed = (names: typeof wholeNames) =>
    names.map(({ file, before, after, others }): ListedFile => ({
      ...file,
      before: entries.get(before),
      after: entries.get(after),
      others: others.flatMap((place) => otherEntries.get(place) ?? []),
    }));

  const files = listed(wholeNames);
  const listing = {
    head: whole.sha,
    files,
    steps: steps.map(({ sha, others }, index) => ({ sha, files: listed(stepNames[index] ?? []), isMerge: !!others })),
  };
  return completeListing(listing, async (needed) => {
    const contents = await loadBlobs(github, needed);
    const known = knownTexts(github, whole.sha);
    for (const { file, after } of wholeNames) {
      const { oid = "", text } = entries.get(after) ?? {};
      if (text !== undefined || contents.has(oid))
        known.set(file.path, text === undefined ? contents.get(oid) : { text });
    }
    return contents;
  });
}
