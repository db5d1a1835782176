import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gitEnv, scratchDir } from "../scratch.js";
import { parseDiff } from "./diff.js";
import { commitWriter, readBlob } from "./objects.js";
import { lazy } from "./published.js";

export const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
export const isSha = (text) => /^[0-9a-f]{40}$/.test(text);
const LOG = ["log", "-z", "--format=%H%n%T%n%P%n%an%n%ae%n%cI%n%B"];

const records = (output) => output.toString().split("\0").filter(Boolean);

function memoize(compute) {
  const cache = new Map();
  return (...args) => {
    const key = args.join(" ");
    if (!cache.has(key)) cache.set(key, compute(...args));
    return cache.get(key);
  };
}

export const runGit = (cwd, args, input?) =>
  execFileSync("git", args, { cwd, input, env: gitEnv, stdio: "pipe", maxBuffer: 2 ** 30 });

/** Lets the repository in `gitDir` read another's objects without copying or changing them. */
function borrowObjects(gitDir, lender) {
  writeFileSync(join(gitDir, "objects/info/alternates"), join(lender, "objects"));
  if (existsSync(join(lender, "shallow"))) copyFileSync(join(lender, "shallow"), join(gitDir, "shallow"));
}

/** A bare object store. Every question is asked by sha, so every answer is kept for good. */
function openStore(from?) {
  const dir = scratchDir("github", { lasting: true });
  const run = (...args) => runGit(dir, args);
  run("init", "--quiet", "--bare", "--template=");
  if (from)
    borrowObjects(dir, runGit(from, ["rev-parse", "--path-format=absolute", "--git-common-dir"]).toString().trim());

  /** For commands whose exit code is an answer. */
  function ask(...args) {
    const { status, stdout, error } = spawnSync("git", args, { cwd: dir, env: gitEnv, maxBuffer: 2 ** 30 });
    if (error) throw error;
    return status === 0 ? stdout : undefined;
  }

  const commits = new Map();
  const log = (...args) =>
    records(ask(...LOG, ...args, "--") ?? "").map((record) => {
      const [sha, tree, parents, name, email, date, ...message] = record.split("\n");
      const commit = { sha, tree, name, email, message: message.join("\n").trimEnd() };
      commits.set(sha, { ...commit, parents: parents.split(" ").filter(Boolean), date: new Date(date).toISOString() });
      return commits.get(sha);
    });
  const commit = (sha) => commits.get(sha) ?? log("-1", sha)[0];

  const listings = new Map();
  const entries = memoize((tree, ...flags) => {
    if (!flags.length && listings.has(tree)) return listings.get(tree);
    const listing = ask("ls-tree", "-z", "--long", ...flags, tree);
    if (!listing) return undefined;
    return records(listing).map((record) => {
      const [, mode, type, sha, size, path] = /^(\d+) (\w+) (\w+) +(\S+)\t(.*)$/s.exec(record);
      return { path, mode, type, sha, size: type === "blob" ? Number(size) : undefined };
    });
  });

  const entry = (sha, path) =>
    path
      .split("/")
      .filter(Boolean)
      .reduce((at, name) => (at?.type === "tree" ? entries(at.sha).find((child) => child.path === name) : undefined), {
        type: "tree",
        sha: commit(sha).tree,
      });

  const treeOf = (sha) => (sha === EMPTY_TREE ? sha : commit(sha).tree);
  const writeCommit = commitWriter(dir, entries, listings);

  /** The whole history, newest first, of each commit that was written here and has no merge in it. */
  const lines = new Map();
  function write({ parents, tree = parents[0] && treeOf(parents[0]), ...draft }) {
    const written = writeCommit({ ...draft, parents, tree });
    commits.set(written.sha, written);
    const earlier = parents.length ? parents.length === 1 && lines.get(parents[0]) : [];
    if (earlier) lines.set(written.sha, [written.sha, ...earlier]);
    return written.sha;
  }

  const mergeBase = memoize((base, head) => {
    if (lines.has(base) && lines.has(head)) return lines.get(head).find((sha) => lines.get(base).includes(sha));
    return commit(head).parents[0] === base ? base : ask("merge-base", base, head)?.toString().trim();
  });

  const packedBlob = memoize((sha) => ask("cat-file", "blob", sha));
  const diffTrees = memoize((base, head) =>
    parseDiff(run("diff", "--raw", "-z", "--no-abbrev", "-p", "-M", base, head).toString()),
  );

  return {
    dir,
    write,
    commit,
    entries,
    entry,
    mergeBase,
    blob: (sha) => readBlob(dir, sha) ?? packedBlob(sha),
    /** The commits that `head` has and `base` lacks, oldest first. */
    between: memoize((base, head) => {
      if (commit(head).parents.join() === base) return [commit(head)];
      const line = lines.has(base) && lines.get(head);
      if (line)
        return line
          .filter((sha) => !lines.get(base).includes(sha))
          .reverse()
          .map(commit);
      return mergeBase(head, base) === head ? [] : log("--reverse", "--topo-order", `${base}..${head}`);
    }),
    history: memoize((head, count) => lines.get(head)?.slice(0, count).map(commit) ?? log(`-${count}`, head)),
    diff: (base, head) => diffTrees(treeOf(base), treeOf(head)),
    patches: memoize((base, head) =>
      run("format-patch", "--stdout", "--no-signature", "-M", `${base}..${head}`).toString(),
    ),
    blobDiff: memoize((before, after) => run("diff", "--unified=0", before, after).toString()),
    /** The merged tree, or undefined on a conflict. */
    merge: memoize((base, head) =>
      mergeBase(base, head) === base
        ? commit(head).tree
        : ask("merge-tree", "--write-tree", base, head)?.toString().trim(),
    ),
    archive: memoize((sha, prefix) => run("archive", "--format=tar.gz", `--prefix=${prefix}/`, sha)),
    checkout(sha) {
      const copy = scratchDir("checkout");
      runGit(copy, ["init", "--quiet", "--template="]);
      borrowObjects(join(copy, ".git"), dir);
      runGit(copy, ["checkout", "--quiet", "--detach", sha]);
      return copy;
    },
  };
}

/** Most tests make the same few changes, so with one store git compares each pair of trees once. */
const sharedStore = lazy(openStore);

/** The objects of one GitHub, with the history of the clone at `from` if there is one. */
export function openGit(from?) {
  const store = from ? openStore(from) : sharedStore();
  const written = new Set();
  function write(draft) {
    const sha = store.write(draft);
    // The same change twice in a second must not give two pull requests one head by accident.
    if (written.has(sha)) return write({ ...draft, time: draft.time + 1000 });
    written.add(sha);
    return sha;
  }
  return { ...store, write };
}

/** A store for many GitHubs in turn. The same draft gives the same commit, so what git has said of it is said once. */
export function sharedGit() {
  const git = openGit();
  const write = memoize((draft) => git.write({ ...JSON.parse(draft), time: Date.now() }));
  return { ...git, write: (draft) => write(JSON.stringify({ ...draft, time: undefined })) };
}
