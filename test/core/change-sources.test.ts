import { Octokit } from "@octokit/core";
import { addedLines, canAnchor } from "../../src/core/change.js";
import { digest } from "../../src/core/digest.js";
import { gitReader } from "../../src/git/reader.js";
import { readChange as fromGit } from "../../src/git/change.js";
import { fetchChange as fromGitHub } from "../../src/github/change.js";
import { githubOf } from "../../src/github/client.js";
import { isRetryable } from "../../src/github/errors.js";
import { githubReader } from "../../src/github/reader.js";
import { faults, startGitHub } from "../support/github/index.js";
import { commitsOf, diffOf } from "../support/github/pulls.js";
import { writeCommit } from "../support/github/state.js";

const lines = (...all) => `${all.flat().join("\n")}\n`;
const numbered = (count, word = "line") => Array.from({ length: count }, (_, index) => `${word} ${index}`);
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const link = (content) => ({ content, mode: "120000" });
const executable = (content) => ({ content, mode: "100755" });
const added = (files) => files.flatMap((file) => addedLines(file).map(({ text }) => `${file.path}: ${text}`));
const isSeries = ({ accept }) => /patch/.test(accept);
const isCompare = ({ path }) => path.includes("/compare/");

async function open(base, files) {
  const gh = await startGitHub({ files: { "README.md": "# Widgets\n", ...base } });
  const pr = gh.open({ files });
  const silent = () => {};
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const connect = () => githubOf(new Octokit({ auth: gh.token, baseUrl: gh.url, log }), gh.owner, gh.repo);
  function remote(github = connect()) {
    const size = { files: diffOf(gh.state, pr).files.length, commits: commitsOf(gh.state, pr).length, lines: 0 };
    return fromGitHub(github, { number: pr.number, base: gh.sha(), head: pr.head, size });
  }
  const { dir, mergeBase } = gh.state.git;
  /** The change, which git and GitHub must agree on. */
  async function read() {
    const [local, hosted] = await Promise.all([fromGit(dir, mergeBase(gh.sha(), pr.head), pr.head), remote()]);
    const keys = ({ steps }) => steps.map(({ sha, files }) => [sha, files.map(({ key }) => key)]);
    expect(hosted.files).toEqual(local.files);
    expect([keys(hosted), hosted.gaps, gh.violations]).toEqual([keys(local), local.gaps, []]);
    return hosted;
  }
  const key = async () => (await read()).files.map((file) => file.key).join();
  return {
    gh,
    pr,
    connect,
    remote,
    read,
    key,
    readers: () => [gitReader(dir, pr.head), githubReader(connect(), pr.head)],
  };
}

describe("a file's type and mode", () => {
  test("links and submodules are named, whether added, moved or made from a file", async () => {
    const { read } = await open(
      { "tsconfig.json": "{}\n", "a/up": link("../x"), "was-link": link("x"), "logo.png": Buffer.from([0, 1]) },
      {
        "tsconfig.json": link("base.json"),
        "a/up": null,
        up: link("../x"),
        "notes.md": link("/etc/passwd"),
        "reveal.js": { submodule: "a".repeat(40) },
        "was-link": "text\n",
        "logo.png": link("other.png"),
      },
    );
    expect((await read()).files.map(({ path, status, type }) => [path, status, type])).toEqual([
      ["logo.png", "modified", "symlink"],
      ["notes.md", "added", "symlink"],
      ["reveal.js", "added", "submodule"],
      ["tsconfig.json", "modified", "symlink"],
      ["up", "renamed", "symlink"],
      ["was-link", "modified", undefined],
    ]);
  });

  test.each([
    ["an added file", {}],
    ["a modified file", { run: "old" }],
  ])("the same text as a file, an executable and a link has three keys in %s", async (_, base) => {
    const { pr, key } = await open(base, { run: "target" });
    const keys = [await key()];
    for (const run of [executable("target"), link("target")]) {
      pr.push({ run });
      keys.push(await key());
    }
    expect(new Set(keys).size).toBe(3);
  });

  test("a change of mode alone, and an empty file, are listed", async () => {
    const { read } = await open({ run: "x\n" }, { run: executable("x\n"), "__init__.py": "" });
    expect((await read()).files).toMatchObject([
      { path: "__init__.py", status: "added", hunks: [] },
      { path: "run", status: "modified", hunks: [] },
    ]);
  });

  test("a name with spaces or quotes is read whole, where no patch repeats it", async () => {
    const names = ["a b/c b/d", 'q "x" é', "tab\there", "end "];
    const each = (name, content) => Object.fromEntries(names.map((path) => [name + path, content(path)]));
    const { read } = await open(
      { ...each("old ", (path) => `${path}\n`), ...each("mode ", () => "x\n") },
      {
        ...each("old ", () => null),
        ...each("new ", (path) => `${path}\n`),
        ...each("mode ", () => executable("x\n")),
        ...each("binary ", (path) => Buffer.from(`\0${path}`)),
        ...each("empty ", () => ""),
      },
    );
    expect((await read()).files).toHaveLength(16);
  });

  test("a short doc costs one request, and source one more, which the reader shares", async () => {
    const { gh, pr, connect, remote } = await open({ "a.js": lines(numbered(20)) }, { "README.md": "# Gadgets\n" });
    await remote();
    expect(gh.requests).toHaveLength(1);
    pr.push({ "a.js": lines(numbered(20).with(10, "new")) }, { amend: true });
    const github = connect();
    await remote(github);
    expect((await githubReader(github, pr.head).read(["a.js"])).get("a.js")).toContain("new");
    expect(gh.requests).toHaveLength(3);
  });
});

describe("a file's key", () => {
  const job = (name, extra = [], runner = "small") => [`${name}:`, runner, "a", "b", "c", ...extra, "d", "e", "f", ""];
  const workflow = (at, top = [], runner = "small") =>
    lines(
      top,
      ["staging", "preview", "production"].flatMap((name) => job(name, name === at ? ["reset"] : [], runner)),
    );

  test("is that of stored ledgers for an ordinary edit", async () => {
    const [before, after] = [lines(numbered(20)), lines(numbered(20).with(10, "new"))];
    const { read } = await open({ a: before, b: executable(before) }, { a: after, b: after, c: "new\n" });
    for (const { path, status, hunks, key } of (await read()).files)
      expect(key).toBe(digest([path, undefined, status, hunks.flatMap((hunk) => hunk.lines)], 16));
  });

  test.each(["ci.yml", "AGENTS.md"])("differs at each place with the same context, in %s", async (path) => {
    const { pr, key } = await open({ [path]: workflow() }, { [path]: workflow("staging") });
    const keys = [await key()];
    for (const name of ["preview", "production", "staging"]) {
      pr.push({ [path]: workflow(name) });
      keys.push(await key());
    }
    expect([new Set(keys).size, keys[3]]).toEqual([3, keys[0]]);
  });

  test("survives a rebase that moves the lines, or edits what the places share", async () => {
    const { gh, pr, key } = await open({ "ci.yml": workflow() }, { "ci.yml": workflow("preview") });
    const before = await key();
    gh.commit("main", { "ci.yml": workflow(undefined, ["name: CI", ""], "large") });
    pr.rebase();
    expect(await key()).toBe(before);
  });

  test("follows the whole content where the place is too costly to find", async () => {
    const same = Array(20_000).fill("0");
    const edit = (at) => ({ data: lines(same.with(at, "1")) });
    const { pr, remote } = await open({ data: lines(same) }, edit(9000));
    const [before] = (await remote()).files;
    pr.push(edit(9001), { amend: true });
    expect((await remote()).files[0].key).not.toBe(before.key);
  });
});

describe("UTF-16", () => {
  test("is diffed as text in either byte order, in the change and in each commit", async () => {
    const { pr, read, readers } = await open(
      { "app.config": utf16("a\r\n") },
      { "app.config": utf16("a\r\nb\r\n"), README: utf16("big\n").swap16(), gone: utf16("token\n") },
    );
    pr.push({ gone: null, "data.bin": Buffer.from([0xff, 0xfe, 0, 0, 1]) });
    const { files, steps } = await read();
    expect(added(files)).toEqual(["README: big", "app.config: b\r"]);
    expect(added(steps[0].files)).toContain("gone: token");
    expect([files.at(-1).opaque, canAnchor(files, "README", 1)]).toEqual(["binary", false]);
    for (const reader of readers()) {
      expect([...(await reader.read(["README", "data.bin", "none"]))]).toEqual([["README", "big\n"]]);
      expect([...(await reader.read(["README", "README.md"], { utf8: true })).keys()]).toEqual(["README.md"]);
    }
  });

  test("does not hide single bytes that were appended, or a change of encoding", async () => {
    const mixed = Buffer.concat([utf16("a=1\n"), Buffer.from("TOKEN=abcdefghijklmnopqrstuvwxyz\n")]);
    const { read } = await open({ "a.py": "x = 1\n" }, { ".env": mixed, "a.py": utf16("x = 1\n") });
    expect(added((await read()).files)).toEqual([".env: a=1", ".env: TOKEN=abcdefghijklmnopqrstuvwxyz", "a.py: x = 1"]);
  });

  test("is not looked for in an image", async () => {
    const { gh, remote } = await open({}, { "logo.png": Buffer.from([0, 1, 2]) });
    expect((await remote()).files[0].opaque).toBe("binary");
    expect(gh.requests).toHaveLength(2);
  });
});

describe("a merge commit", () => {
  async function merged(own) {
    const text = numbered(20);
    const t = await open({ a: lines(text) }, { a: lines(text.with(2, "ours")), mine: "mine\n" });
    t.gh.commit("main", { a: lines(text.with(15, "theirs")), other: "other\n" });
    const parents = [t.pr.head, t.gh.sha()];
    const files = own(text.with(2, "ours").with(15, "theirs"));
    const sha = t.pr.forcePush(writeCommit(t.gh.state, { parents, tree: t.gh.state.git.merge(...parents), files }));
    return { ...t, step: async () => (await t.read()).steps.find((step) => step.sha === sha) };
  }

  test("that only merges is no step", async () => {
    expect(await (await merged(() => ({}))).step()).toBeUndefined();
  });

  test("is a step with the lines that neither parent has, even once they are gone", async () => {
    const { pr, step } = await merged((text) => ({ a: lines(text.with(3, "one")), b: "two\n", c: utf16("three\n") }));
    pr.push({ a: "", b: null, c: null });
    const { files } = await step();
    expect(added(files)).toEqual(["a: one", "b: two", "c: three"]);
    expect(addedLines(files[0])[0].line).toBe(4);
  });
});

describe("GitHub's answers", () => {
  async function withHistory() {
    const t = await open({ "a.js": lines(numbered(20)) }, { "a.js": lines(numbered(20).with(10, "new")) });
    t.pr.push({ b: "one\n", c: "two\ntoken\n" });
    t.pr.push({ c: null, d: "last\nwords\n" });
    return { ...t, expected: await t.read() };
  }
  const rewriting = (gh, matches, edit) =>
    gh.intercept((request, reply) => matches(request) && { ...reply, status: 200, body: edit(reply.body) }, {
      after: true,
    });
  const failure = (promise) => promise.then(() => "no failure", isRetryable);

  test("whichever is empty or of the wrong shape, the change is right or the read is to be tried again", async () => {
    const { gh, remote, expected } = await withHistory();
    gh.fail(isSeries, faults.serverError(), { times: Infinity });
    for (const body of ["", {}, [], { data: { repository: {} } }]) {
      for (const matches of [isCompare, ({ path }) => path.includes("/commits/"), ({ path }) => path === "/graphql"]) {
        const stop = rewriting(gh, matches, () => body);
        expect(await failure(remote())).toBe(true);
        stop();
      }
    }
    expect(await remote()).toEqual(expected);
  });

  test("a series of patches that is cut short at any line, or within the last, loses nothing", async () => {
    const { gh, pr, remote, expected } = await withHistory();
    const series = gh.state.git.patches(gh.sha(), pr.head);
    const ends = [...series.matchAll(/\n/g)].map(({ index }) => index + 1).slice(-28);
    for (const end of [0, ...ends, series.length - 4]) {
      const stop = rewriting(gh, isSeries, () => series.slice(0, end));
      expect(await remote()).toEqual(expected);
      stop();
    }
  });

  test.each([
    [
      "a patch that lacks lines",
      (body) => ({ ...body, files: body.files.map((file) => ({ ...file, patch: "@@ -0,0 +1 @@\n+one" })) }),
    ],
    [
      "a patch that does not parse",
      (body) => ({ ...body, files: body.files.map((file) => ({ ...file, patch: "@@ -0,0 +1,9 @@\n+x" })) }),
    ],
    ["too few files", (body) => ({ ...body, files: body.files.slice(1) })],
    ["no files", (body) => ({ ...body, files: undefined })],
  ])("a comparison with %s is made good", async (_, edit) => {
    const { gh, remote, expected } = await withHistory();
    rewriting(gh, isCompare, edit);
    expect((await remote()).files.map(({ key }) => key)).toEqual(expected.files.map(({ key }) => key));
  });

  test("a list that lacks a commit, or a commit's file, is to be read again", async () => {
    const { gh, remote } = await withHistory();
    const stop = rewriting(gh, isCompare, (body) => ({ ...body, commits: body.commits.slice(1) }));
    expect(await failure(remote())).toBe(true);
    stop();
    gh.fail(isSeries, faults.serverError());
    rewriting(
      gh,
      ({ path }) => path.includes("/commits/"),
      (body) => ({ ...body, files: body.files.slice(0, 1) }),
    );
    expect(await failure(remote())).toBe(true);
  });

  test("where a comparison takes too long the pull request's own lists serve, and failing those a person", async () => {
    const { gh, pr, remote } = await withHistory();
    gh.commit("main", { other: "other\n" });
    pr.updateBranch();
    gh.commit("main", { "a.js": null });
    const expected = await remote();
    const tooSlow = { status: 422, body: { message: "Sorry, this diff is taking too long to generate." } };
    gh.fail(isCompare, tooSlow, { times: Infinity });
    expect(await remote()).toEqual(expected);
    gh.fail(({ path }) => /\/files$|\/commits\/\w+$/.test(path), tooSlow, { times: Infinity });
    expect((await remote()).gaps).toEqual([expect.stringContaining("files"), expect.stringContaining("commit")]);
  });

  test("a batch of files that times out is asked for in smaller ones", async () => {
    const { gh, read } = await open({}, Object.fromEntries(numbered(9, "file").map((name) => [name, link(name)])));
    const timeOut = {
      status: 200,
      body: { errors: [{ message: "Something went wrong while executing your query." }] },
    };
    gh.fail(({ body }) => body?.query.includes("f3:"), timeOut, { times: Infinity });
    expect((await read()).files.map(({ type }) => type)).toEqual(Array(9).fill("symlink"));
  });

  test("a 7 MB text file is read whole, and never in part", async () => {
    const { gh, remote } = await open({}, { "dump.sql": lines(Array(7000).fill("x".repeat(999)), "token") });
    expect(addedLines((await remote()).files[0]).at(-1)).toMatchObject({ line: 7001, text: "token" });
    rewriting(
      gh,
      ({ path }) => path.includes("/blobs/"),
      (body) => body.subarray(0, 5000),
    );
    expect(await failure(remote())).toBe(true);
  });

  test("git and GitHub find the same uses of names, and the archive then serves the files", async () => {
    const base = { "lib/B.JS": "one(two)\r\noneself\r\n$one\r\n", "c.py": "one\n", "big.js": "one\n".repeat(300_000) };
    const { gh, readers } = await open(base, { "a.js": "\nx.two" });
    const [local, hosted] = readers();
    const hits = await local.usesOf(["one", "two"], ["js"]);
    expect(hits.map(({ path, line }) => `${path}:${line}`)).toEqual(["a.js:2", "lib/B.JS:1", "lib/B.JS:3"]);
    expect(await hosted.usesOf(["one", "two"], ["js"])).toEqual(hits);
    gh.requests.length = 0;
    expect([(await hosted.read(["c.py"])).get("c.py"), gh.requests]).toEqual(["one\n", []]);
  });

  test("an archive that is cut short is not searched as if whole, and is fetched again", async () => {
    const { gh, readers } = await open({}, { "z.js": "needle\n" });
    const [, reader] = readers();
    for (const end of [0, 100, -8]) {
      const stop = rewriting(
        gh,
        ({ operation }) => operation === "download",
        (body) => body.subarray(0, end),
      );
      expect(await failure(reader.search("needle", 5))).toBe(true);
      stop();
    }
    expect(await reader.search("needle", 5)).toEqual([{ path: "z.js", line: 1, text: "needle" }]);
  });
});
