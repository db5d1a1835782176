import {
  chmodSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { addedLines } from "../../src/core/change.js";
import { scanBranch } from "../../src/engine/local/review.js";
import { openRepository, resolveRange } from "../../src/git/branch.js";
import { readChange } from "../../src/git/change.js";
import { runGit } from "../support/github/git.js";
import { makeRepo } from "../support/repo.js";
import { scratchDir } from "../support/scratch.js";

const rangeOf = async ({ dir }, refs = {}) => resolveRange(await openRepository(dir), refs);
const examined = async (repo) => (await scanBranch(await openRepository(repo.dir), await rangeOf(repo), {})).scanResult;

/** Every line that `converge review` would scan. */
async function scanned(repo, refs = {}) {
  const { mergeBase, head } = await rangeOf(repo, refs);
  const change = await readChange(repo.dir, mergeBase, head);
  const files = [change, ...change.steps].flatMap((each) => each.files);
  return [...new Set(files.flatMap(addedLines).map(({ text }) => text))].sort();
}

/** A branch whose first commit adds a token, and whose second takes it out. */
function leaky(base = {}) {
  const repo = makeRepo({ a: "start\n", ...base });
  repo.branch("work");
  repo.commit({ a: "token\n" });
  repo.commit({ a: "clean\n" });
  return repo;
}

function clone(repo, ...flags) {
  const dir = scratchDir("clone");
  runGit(dir, ["clone", "--quiet", ...flags, `file://${repo.dir}`, "."]);
  return { dir, git: (...args) => runGit(dir, args) };
}

describe("the base", () => {
  test.each([
    [["--single-branch", "--branch=work"], "git remote set-branches origin"],
    [["--depth=1", "--branch=work"], "git remote set-branches origin"],
    [["--bare", "--single-branch", "--branch=work"], "--base"],
  ])("a clone made with %s is refused, whatever its source had checked out", async (flags, fix) => {
    const repo = leaky();
    await expect(rangeOf(clone(repo, ...flags))).rejects.toThrow(fix);
    repo.branch("main");
    await expect(rangeOf(clone(repo, ...flags))).rejects.toThrow(fix);
  });

  test("the fixes that it names work", async () => {
    const repo = leaky();
    repo.branch("main");
    const copy = clone(repo, "--depth=1", "--branch=work");
    expect((await rangeOf(copy).catch((error) => error)).message).toContain("set-branches origin '*' and git fetch");
    copy.git("remote", "set-branches", "origin", "*");
    copy.git("fetch", "origin");
    await expect(rangeOf(copy)).rejects.toThrow("git fetch --unshallow");
    copy.git("fetch", "--unshallow");
    expect(await scanned(copy)).toContain("token");
  });

  test("a shallow clone that reaches the base by a merge, and lacks the commits before it, is refused", async () => {
    const repo = leaky();
    repo.branch("main");
    repo.commit({ b: "main\n" });
    repo.branch("work");
    repo.git("merge", "--quiet", "--no-edit", "main");
    repo.branch("main");
    const copy = clone(repo, "--depth=2", "--no-single-branch", "--branch=work");
    await expect(rangeOf(copy)).rejects.toThrow("git fetch --unshallow");
  });

  test.each([
    ["main", []],
    ["main", ["--depth=2"]],
    ["develop", ["--single-branch"]],
    ["anything", []],
    ["main", ["--origin=upstream"]],
  ])("a fresh clone of the default branch %s with %s is judged by its last commit", async (name, flags) => {
    const repo = makeRepo();
    repo.git("branch", "--move", name);
    repo.commit({ a: "earlier\n" });
    repo.commit({ b: "last\n" });
    expect(await scanned(clone(repo, ...flags))).toEqual(["last"]);
  });

  test("is found on a remote of any name", async () => {
    const repo = leaky();
    repo.branch("main");
    expect(await scanned(clone(repo, "--origin=upstream", "--branch=work"))).toContain("token");
  });

  test("is not taken from a detached head", async () => {
    const repo = leaky();
    repo.git("switch", "--quiet", "--detach");
    repo.git("branch", "--delete", "--force", "main", "work");
    await expect(rangeOf(repo)).rejects.toThrow("--base");
  });

  test("no tag or local branch stands in for the default branch, and an ambiguous name is refused", async () => {
    const repo = leaky();
    repo.git("tag", "main");
    expect(await scanned(repo)).toContain("token");
    await expect(rangeOf(repo, { base: "main" })).rejects.toThrow("refs/heads/main or refs/tags/main");
    await expect(rangeOf(repo, { head: "main~0" })).rejects.toThrow("ambiguous");
    repo.git("tag", "--annotate", "--message=The same commit", "work");
    expect(await scanned(repo, { head: "work" })).toContain("token");

    repo.branch("main");
    const copy = clone(repo, "--branch=work", "--no-tags");
    copy.git("branch", "origin/main");
    expect(await scanned(copy)).toContain("token");
  });
});

test.each([".converge.yml", ".github/Converge.yml"])("a config named %s is refused", async (path) => {
  await expect(examined(leaky({ [path]: "sensitivity: high\n" }))).rejects.toThrow(path);
});

describe("history", () => {
  test.each(["* -diff", "* binary", "* diff=hide"])("is read in spite of the attribute %s", async (attribute) => {
    const repo = leaky({ ".gitattributes": `${attribute}\n` });
    repo.git("config", "diff.hide.textconv", "true");
    repo.git("config", "diff.hide.binary", "true");
    expect(await scanned(repo)).toEqual(["clean", "token"]);
  });

  test("is read as it would be pushed, whatever replaces it here", async () => {
    const repo = leaky();
    repo.git("replace", "--graft", "work", "main");
    repo.write(".git/info/grafts", `${repo.git("rev-parse", "work")} ${repo.git("rev-parse", "main")}\n`);
    expect(await scanned(repo)).toContain("token");
  });

  test("includes the first commit of an unrelated history that was merged in", async () => {
    const repo = leaky();
    repo.git("switch", "--quiet", "--orphan", "other");
    repo.commit({ b: "root\n" });
    repo.commit({ b: null });
    repo.branch("work");
    repo.commit({});
    repo.git("merge", "--quiet", "--no-edit", "--allow-unrelated-histories", "other");
    expect(await scanned(repo)).toEqual(["clean", "root", "token"]);
  });
});

describe("uncommitted work", () => {
  test("an edit of the same size, in the second in which the index was written, counts", async () => {
    const repo = makeRepo({ a: "start\n" });
    const second = Math.floor(statSync(join(repo.dir, "a")).mtimeMs / 1000);
    repo.write("a", "token\n");
    for (const path of ["a", ".git/index"]) utimesSync(join(repo.dir, path), second, second);
    await new Promise((resolve) => setTimeout(resolve, 1100));
    expect(await scanned(repo)).toEqual(["token"]);
  });

  test.each(["--assume-unchanged", "--skip-worktree"])("an edit counts in spite of %s", async (flag) => {
    const repo = makeRepo({ a: "start\n" });
    repo.git("update-index", flag, "a");
    repo.write("a", "a token\n");
    const index = readFileSync(join(repo.dir, ".git/index"));
    expect(await scanned(repo)).toEqual(["a token"]);
    expect(readFileSync(join(repo.dir, ".git/index")).equals(index)).toBe(true);
  });

  test("what a sparse checkout leaves out is not deleted", async () => {
    const repo = makeRepo({ "in/a": "a\n", "out/b": "b\n" });
    repo.git("sparse-checkout", "set", "--sparse-index", "in");
    repo.write({ "in/a": "new\n", "out/c": "c\n" });
    expect((await examined(repo)).change.files.map(({ path }) => path)).toEqual(["in/a", "out/c"]);
  });

  test("what is staged counts, though the working tree has lost it", async () => {
    const repo = makeRepo({ a: "start\n" });
    repo.write("a", "token\n");
    repo.git("add", "a");
    repo.write("a", "start\n");
    expect(await scanned(repo)).toContain("token");
  });

  test("it is the tree that git add would make", async () => {
    const repo = makeRepo({ file: "1\n", "dir/a": "2\n", "linked/a": "3\n", run: "4\n", gone: "5\n", kept: "6\n" });
    repo.git("rm", "--quiet", "--cached", "kept");
    for (const path of ["file", "dir", "linked", "gone"]) rmSync(join(repo.dir, path), { recursive: true });
    repo.write({ "file/a": "7\n", dir: "8\n", ".gitignore": "*.log\n", "x.log": "9\n", "odd\n*é": "10\n" });
    symlinkSync("file", join(repo.dir, "linked"));
    chmodSync(join(repo.dir, "run"), 0o755);
    if (process.platform === "linux") writeFileSync(Buffer.from(`${repo.dir}/caf\xe9`, "latin1"), "11\n");
    repo.git("clone", "--quiet", makeRepo().dir, "nested");
    const { head } = await rangeOf(repo);
    repo.git("add", "--all");
    expect(repo.git("rev-parse", `${head}^{tree}`)).toBe(repo.git("write-tree"));
  });

  test("a nested repository with no commit is passed over", async () => {
    const repo = leaky();
    mkdirSync(join(repo.dir, "nested"));
    repo.git("-C", "nested", "init", "--quiet");
    repo.write({ "nested/b": "nested\n", c: "new\n" });
    expect(await scanned(repo)).toEqual(["clean", "new", "token"]);
  });
});

describe("size", () => {
  const stored = (repo) => Number(/^size: (\d+)/m.exec(repo.git("count-objects", "-v"))[1]);
  const millions = (count) => Object.fromEntries(Array.from({ length: count }, (_, n) => [n, `${n}\n`.repeat(1e6)]));

  test("a huge untracked file is named and not read, and the rest is judged", async () => {
    const repo = makeRepo();
    repo.write({ huge: "", small: "new\n" });
    truncateSync(join(repo.dir, "huge"), 280e6);
    const { change, unscanned } = await examined(repo);
    expect([change.files.map(({ path }) => path), unscanned]).toEqual([["small"], ["huge is too large"]]);
    expect(stored(repo)).toBeLessThan(100);
  });

  test("millions of lines are refused, with nothing stored for those that are not committed", async () => {
    const repo = makeRepo();
    repo.write(millions(2));
    const before = repo.git("count-objects");
    expect((await examined(repo)).overLimit).toContain("2000000 changed lines");
    expect(repo.git("count-objects")).toBe(before);
    repo.commit();
    expect((await examined(repo)).overLimit).toContain("2000000 changed lines");
  });

  test("history that is too large to read is a gap", async () => {
    const repo = leaky();
    repo.commit(millions(1));
    repo.commit({ 0: null });
    expect((await examined(repo)).unscanned).toEqual([expect.stringContaining("each commit")]);
  });

  test("a committed file past the limit is opaque, and a small edit of it is read", async () => {
    const text = `${"x".repeat(999)}\n`.repeat(11_000);
    const repo = makeRepo();
    const read = async (files) => (repo.commit(files), (await readChange(repo.dir, "HEAD~", "HEAD")).files);
    expect(await read({ text, video: Buffer.alloc(11e6) })).toMatchObject([
      { opaque: "too-large" },
      { opaque: "binary" },
    ]);
    expect((await read({ text: `${text}token\n` })).flatMap(addedLines)).toMatchObject([{ line: 11_001 }]);
  });
});
