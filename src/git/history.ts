import { ConvergeError } from "../core/errors.js";
import { emptyTree, resolveCommit } from "./branch.js";
import { git } from "./git.js";
import { isCutOff } from "./objects.js";

/** A commit as the pull request that it represents: a merge is judged against its first parent. */
export interface PastCommit {
  sha: string;
  subject: string;
  /** What to diff against. None where a shallow clone cut the parent off, so that the change is unknown. */
  base?: string;
}

async function listCommits(dir: string, args: string[], input?: string): Promise<PastCommit[]> {
  const log = await git(dir, ["log", "--no-show-signature", "-z", "--format=%H %P%n%s", ...args, "--"], { input });
  const entries = log.split("\0").filter(Boolean);
  return Promise.all(
    entries.map(async (entry) => {
      const [ids = "", subject = ""] = entry.split("\n");
      const [sha = "", parent] = ids.trim().split(" ");
      if (parent) return { sha, subject, base: parent };
      return { sha, subject, base: (await isCutOff(dir, sha)) ? undefined : await emptyTree(dir) };
    }),
  );
}

/** The newest `count` commits of HEAD's first-parent history, newest first. */
export async function lastCommits(dir: string, count: number): Promise<PastCommit[]> {
  return listCommits(dir, ["--first-parent", `--max-count=${count}`, await resolveCommit(dir, "HEAD")]);
}

/** The commits that `refs` name, each once, in the order given. */
export async function namedCommits(dir: string, refs: string[]): Promise<PastCommit[]> {
  const input = refs.map((ref) => `${ref}^{commit}\n`).join("");
  const shas = await git(dir, ["cat-file", "--batch-check=%(objectname)"], { input });
  const unknown = refs[shas.split("\n").findIndex((answer) => !/^[\da-f]+$/.test(answer))];
  if (unknown !== undefined) {
    throw new ConvergeError(`"${unknown}" is not a commit here. Give one commit per line, or run git fetch.`);
  }
  return listCommits(dir, ["--no-walk=unsorted", "--stdin"], shas);
}
