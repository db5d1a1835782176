import type { Change, Commit } from "../core/change.js";
import { decode } from "../core/encoding.js";
import { completeListing, modes, type Listing } from "../core/listing.js";
import { addBlobDetails, diffCommits, diffTrees, TooLarge } from "./diff.js";
import { git, records } from "./git.js";
import { describeBlobs, isCutOff, mapBlobs } from "./objects.js";

type LoggedCommit = Commit & { parents: string[] };

/** Throws `TooLarge` before it has taken the memory. */
export async function readChange(dir: string, base: string, head: string): Promise<Change> {
  const [files, logged] = await Promise.all([diffTrees(dir, base, head), readCommits(dir, base, head)]);
  const { steps, gaps } = await readSteps(dir, logged.length > 1 ? logged : []);
  await addBlobDetails(dir, [...files, ...steps.flatMap((step) => step.files)]);
  return {
    ...(await completeListing({ head, files, steps }, (entries) => mapBlobs(dir, entries, decode))),
    commits: logged.map(({ sha, message, author }) => ({ sha, message, author })),
    gaps,
  };
}

async function readCommits(dir: string, base: string, head: string): Promise<LoggedCommit[]> {
  const args = ["log", "--reverse", "--no-show-signature", "--encoding=UTF-8", "-z", "--format=%H %P%n%an%n%ae%n%B"];
  return records(await git(dir, [...args, head, `^${base}`, "--"])).map((entry) => {
    const [ids = "", name = "", email = "", ...message] = entry.split("\n");
    const [sha = "", ...parents] = ids.trim().split(" ");
    return { sha, parents, message: message.join("\n").trim(), author: { name, email } };
  });
}

async function readSteps(dir: string, logged: LoggedCommit[]): Promise<Pick<Listing, "steps"> & Pick<Change, "gaps">> {
  const cutOff = await Promise.all(logged.map(async ({ sha, parents }) => parents.length === 0 && isCutOff(dir, sha)));
  const commits = logged.filter((_, index) => !cutOff[index]);
  const gaps = cutOff.includes(true) ? ["commits that this shallow clone lacks (run git fetch --unshallow)"] : [];

  // Against the branch that it brought in, a merge is about as small as the change.
  const edges = commits.map(({ sha, parents }) => ({ sha, parent: parents.at(-1) }));
  const diffs = await diffCommits(dir, edges).catch((error: unknown) => {
    if (!(error instanceof TooLarge)) throw error;
  });
  if (!diffs) return { steps: [], gaps: [...gaps, "the diff of each commit, as together they are too large"] };

  const namesOf = ({ parents }: LoggedCommit, path: string) => parents.slice(0, -1).map((other) => `${other}:${path}`);
  const names = commits.flatMap((commit) => diffs.get(commit.sha)?.flatMap(({ path }) => namesOf(commit, path)) ?? []);
  const inOthers = await describeBlobs(dir, names);
  const steps = commits.map((commit) => ({
    sha: commit.sha,
    isMerge: commit.parents.length > 1,
    files: (diffs.get(commit.sha) ?? []).map((file) => ({
      ...file,
      others: namesOf(commit, file.path)
        .flatMap((name) => inOthers.get(name) ?? [])
        .map((blob) => ({ ...blob, mode: modes.regular })),
    })),
  }));
  return { steps, gaps };
}
