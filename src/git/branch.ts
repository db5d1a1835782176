import { copyFile, mkdtemp, rm } from "node:fs/promises";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ConvergeError, messageOf } from "../core/errors.js";
import { git } from "./git.js";

export interface Repository {
  /** The top of the working tree, or the git directory of a bare clone. */
  root: string;
  gitDir: string;
  bare: boolean;
}

/** What `converge review` judges. */
export interface Range {
  /** The commit whose rules apply; none for a repository's first commit. */
  base?: string;
  mergeBase: string;
  head: string;
  branch: string;
  baseBranch: string;
  /** The range in words. */
  description: string;
}

export async function openRepository(dir: string): Promise<Repository> {
  const answer = await git(dir, ["rev-parse", "--is-bare-repository", "--absolute-git-dir"]).catch((error: unknown) => {
    throw new ConvergeError(`${messageOf(error)}\nRun Converge inside a git repository, or name one with -C <dir>.`);
  });
  const [bare, gitDir = ""] = answer.split("\n");
  if (bare === "true") return { root: gitDir, gitDir, bare: true };
  return { root: (await git(dir, ["rev-parse", "--show-toplevel"])).trimEnd(), gitDir, bare: false };
}

async function lookUp(dir: string, ref: string): Promise<string | undefined> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
  return (await git(dir, args, { accept: [1, 128] })).trim() || undefined;
}

export async function resolveCommit(dir: string, ref: string): Promise<string> {
  const sha = await lookUp(dir, ref.trim());
  if (sha) return sha;
  if (ref === "HEAD") throw new ConvergeError("This branch has no commits yet. Make one first.");
  throw new ConvergeError(`"${ref}" is not a branch, tag or commit here. Check the spelling, or run git fetch.`);
}

export async function defaultBranch(dir: string): Promise<string | undefined> {
  const candidates = ["main", "master", "trunk"].flatMap((name) => [`remotes/origin/${name}`, `heads/${name}`]);
  const refs = ["remotes/origin/HEAD", ...candidates].map((name) => `refs/${name}`);
  const listed = await git(dir, ["for-each-ref", "--format=%(refname) %(symref)", ...refs]);
  const targets = new Map(listed.split("\n").map((line) => line.split(" ") as [string, string]));
  const found = refs.find((ref) => targets.has(ref));
  return found && (targets.get(found) || found).replace(/^refs\/(heads|remotes)\//, "");
}

export const emptyTree = async (dir: string): Promise<string> =>
  (await git(dir, ["hash-object", "-t", "tree", "--stdin"])).trim();

/** A commit, on no branch, of the working tree as it stands. The user's index is not touched. */
async function commitWorkingTree({ root, gitDir }: Repository, head: string): Promise<string> {
  const scratch = await mkdtemp(join(tmpdir(), "converge-"));
  try {
    const index = join(scratch, "index");
    if (existsSync(join(gitDir, "index"))) await copyFile(join(gitDir, "index"), index);
    const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [`GIT_${role}_NAME`, `GIT_${role}_EMAIL`]);
    const env = { GIT_INDEX_FILE: index, ...Object.fromEntries(identity.map((name) => [name, "converge"])) };
    await git(root, ["add", "--all"], { env });
    const tree = (await git(root, ["write-tree"], { env })).trim();
    return (
      await git(root, ["commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted work", tree], { env })
    ).trim();
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function isDirty({ root, bare }: Repository): Promise<boolean> {
  const args = ["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"];
  return !bare && (await git(root, args, { env: { GIT_OPTIONAL_LOCKS: "0" } })) !== "";
}

/** With no `head`, uncommitted work counts. With no `base`: the default branch, or the last commit when that is empty. */
export async function resolveRange(repository: Repository, refs: { base?: string; head?: string }): Promise<Range> {
  const { root } = repository;
  const [tip, baseName, branch, dirty] = await Promise.all([
    resolveCommit(root, refs.head ?? "HEAD"),
    refs.base ?? defaultBranch(root),
    refs.head ?? git(root, ["branch", "--show-current"]).then((name) => name.trim() || "HEAD"),
    refs.head === undefined && isDirty(repository),
  ]);
  if (!baseName && (await git(root, ["for-each-ref", "--count=2", "refs/heads"])).trim().includes("\n")) {
    throw new ConvergeError(
      "There is no main, master or trunk branch to compare with. Name the base with --base <ref>.",
    );
  }
  const head = dirty ? await commitWorkingTree(repository, tip) : tip;
  const base = baseName ? await resolveCommit(root, baseName) : tip;
  const mergeBase = (await git(root, ["merge-base", base, head], { accept: [1] })).trim();
  if (!mergeBase) {
    throw new ConvergeError(
      `${baseName} and ${branch} share no history. Name another --base, or run git fetch --unshallow in a shallow clone.`,
    );
  }

  const names = { branch, baseBranch: (baseName ?? branch).replace(/^origin\//, "") };
  if (mergeBase !== head || refs.base !== undefined) {
    const description = `${branch}${dirty ? " and its uncommitted work" : ""} against ${baseName ?? "its last commit"}`;
    return { base, mergeBase, head, ...names, description };
  }
  const parent = await lookUp(root, `${head}^`);
  if (!parent && existsSync(join(repository.gitDir, "shallow"))) {
    throw new ConvergeError("This shallow clone lacks the last commit's parent. Run git fetch --deepen=1.");
  }
  return {
    base: parent,
    mergeBase: parent ?? (await emptyTree(root)),
    head,
    ...names,
    description: `the last commit of ${branch}`,
  };
}
