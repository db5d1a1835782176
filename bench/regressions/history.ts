import { basename } from "node:path";
import { digest } from "../../src/core/digest.js";
import { openRepository, type Repository } from "../../src/git/branch.js";
import { git, records } from "../../src/git/git.js";
import { pullOf, readMessage } from "./blames.js";

export interface Commit {
  repository: Repository;
  project: string;
  sha: string;
  /** The first parent. */
  base: string;
  subject: string;
  /** The later commits that blame it, oldest first. An ordinary commit has none. */
  fixes: string[];
}

export const parts = ["tune", "report", "all"] as const;

async function readLog(root: string, since: string) {
  const options = ["--no-show-signature", "--topo-order", "--reverse", "-z", "--format=%H %P%n%B"];
  // Without a time, git takes the present time of day.
  const log = await git(root, ["log", ...options, `--since=${since}T00:00:00Z`, "HEAD", "--"]);
  return records(log).map((entry) => {
    const [ids = "", ...lines] = entry.split("\n");
    const [sha = "", ...parents] = ids.trim().split(" ");
    return { sha, parents, subject: lines[0] ?? "", message: lines.join("\n"), fixes: new Set<string>() };
  });
}

/** The commits since that day which a later one blames, and those which none blames or reverts. */
export async function mine(clone: string, since: string): Promise<{ regressions: Commit[]; ordinary: Commit[] }> {
  const repository = await openRepository(clone);
  const { root } = repository;
  const project = basename(root);
  const remotes = await git(root, ["config", "--get-regexp", String.raw`^remote\..*\.url$`], { accept: [1] });
  const names = `${project} ${remotes}`
    .toLowerCase()
    .replace(/\.git\b/g, "")
    .split(/[\s/:+]/);

  const log = await readLog(root, since);
  // Filled oldest first, so that only an earlier commit can be named.
  const known = new Map<string, (typeof log)[number]>();
  const named = (reference: string) => {
    const found = known.get(reference.slice(0, 7));
    return found && (reference.startsWith("#") || found.sha.startsWith(reference)) ? found : [];
  };
  const suspect = new Set<(typeof log)[number]>();
  for (const commit of log) {
    const { blamed, reverted } = readMessage(commit.message, names);
    for (const earlier of blamed.flatMap(named)) earlier.fixes.add(commit.sha);
    for (const earlier of [...blamed, ...reverted].flatMap(named)) suspect.add(earlier);
    const pull = pullOf(commit.subject);
    if (pull && !known.has(pull)) known.set(pull, commit);
    known.set(commit.sha.slice(0, 7), commit);
  }

  // Any commit of a blamed merge may be the one at fault.
  const merged = [...suspect].filter(({ parents }) => parents.length > 1).map(({ sha }) => `${sha}^..${sha}`);
  const inMerges = await Promise.all(merged.map((range) => git(root, ["rev-list", range, "--"])));
  const excluded = new Set([...[...suspect].map(({ sha }) => sha), ...records(inMerges.join(""), "\n")]);

  const commitsOf = (entries: typeof log): Commit[] =>
    entries.flatMap(({ sha, parents: [base], subject, fixes }) =>
      base ? { repository, project, sha, base, subject, fixes: [...fixes] } : [],
    );
  // A cherry-pick's defect is blamed on the original.
  const isOrdinary = ({ sha, parents, message }: (typeof log)[number]) =>
    parents.length === 1 && !excluded.has(sha) && !message.includes("(cherry picked from commit");
  return {
    regressions: commitsOf(log.filter(({ fixes }) => fixes.size > 0)),
    ordinary: commitsOf(log.filter(isOrdinary)),
  };
}

export const partOf = (sha: string): "tune" | "report" => (digest(["part", sha], 1) < "8" ? "tune" : "report");

async function changedLines({ repository, base, sha }: Commit): Promise<number> {
  const stat = await git(repository.root, ["diff-tree", "-r", "-M", "--numstat", base, sha]);
  return [...stat.matchAll(/^(\d+)\t(\d+)/gm)].reduce(
    (total, [, added, gone]) => total + Number(added) + Number(gone),
    0,
  );
}

/** Takes from each clone in turn, in an order that only the shas decide. A larger sample holds a smaller one. */
export async function sample(
  clones: Commit[][],
  { part, sample: size, maxLines }: { part: (typeof parts)[number]; sample: number; maxLines: number },
): Promise<{ commits: Commit[]; tooLarge: number }> {
  const queue = clones
    .flatMap((commits) =>
      commits
        .filter(({ sha }) => part === "all" || partOf(sha) === part)
        .map((commit) => ({ commit, key: digest(["order", commit.sha]) }))
        .sort((a, b) => a.key.localeCompare(b.key, "en"))
        .map((entry, turn) => ({ ...entry, turn })),
    )
    .sort((a, b) => a.turn - b.turn || a.key.localeCompare(b.key, "en"));
  const commits: Commit[] = [];
  let tooLarge = 0;
  for (const { commit } of queue) {
    if (commits.length === size) break;
    if ((await changedLines(commit)) > maxLines) tooLarge++;
    else commits.push(commit);
  }
  return { commits, tooLarge };
}
