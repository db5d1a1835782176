import { once } from "node:events";
import { Octokit } from "@octokit/core";
import { gatePull } from "../../src/engine/pull/run.js";
import { githubOf } from "../../src/github/client.js";
import { leak, risky, typo } from "./changes.js";
import { engineDeps } from "./deps.js";
import { stage, summaries, verdict } from "./stage.js";

const compare = "repos/compare-commits";
const archive = "download";
const refusal = { status: 403, body: { message: "Resource not accessible by integration" } };
const nameOf = ({ operation, body }) => /^query (\w+)/.exec(body?.query)?.[1] ?? operation;
const count = (t, name) => t.gh.requests.filter((request) => nameOf(request) === name).length;

/** A pull request whose CI has passed, and a run for the event that opened it. */
function opened(t, files, details?) {
  const pr = t.gh.open({ files, ...details });
  pr.check("test");
  const target = { number: pr.number, base: t.gh.sha(), head: pr.head };
  return { pr, run: () => gatePull(target, engineDeps(t.gh, t.env)) };
}

/** Keeps back the answer to `held` until `awaited` has been asked, so a run that asks in turn never ends. */
function holdUntil(t, held, awaited) {
  let release;
  const asked = new Promise((resolve) => (release = resolve));
  t.gh.intercept(async (request) => {
    if (nameOf(request) === awaited) release();
    if (nameOf(request) === held) await asked;
  });
}

describe("the diff that an event names", () => {
  test("is fetched beside the first query, and only once", async () => {
    const t = await stage();
    const { pr, run } = opened(t, typo);
    holdUntil(t, "Pull", compare);
    await run();
    expect([verdict(pr), count(t, compare)]).toEqual(["pass", 1]);
  });

  test("is not judged once the head has moved", async () => {
    const t = await stage();
    const { pr, run } = opened(t, typo);
    pr.push(leak);
    pr.check("test");
    await run();
    expect(verdict(pr)).toBe("blocked");
  });

  test("is asked for again after a failure", async () => {
    const t = await stage();
    const { pr, run } = opened(t, leak);
    t.gh.fail(compare, { status: 502 });
    await run();
    expect(verdict(pr)).toBe("blocked");
  });

  test("fails no run that does not need it", async () => {
    const t = await stage();
    const { pr, run } = opened(t, typo);
    pr.close();
    t.gh.fail(compare, { status: 404 });
    expect(await run()).toMatchObject({ kind: "closed" });
  });
});

test("the changed files and the manifests above them take one request, beside the archive", async () => {
  const t = await stage();
  const { pr, run } = opened(t, risky);
  holdUntil(t, "Blobs", archive);
  await run();
  expect([verdict(pr), count(t, "Blobs"), count(t, archive)]).toEqual(["pass", 1, 1]);
  expect(t.gh.requests.find((request) => nameOf(request) === archive).actor).toBeUndefined();
});

test("a download that no round needs ends with the run", async () => {
  const t = await stage();
  const { pr } = opened(t, { ...risky, ...leak });
  let download;
  const neverAnswering = (url, options) =>
    url.includes("/_downloads/") ? once((download = options.signal), "abort") : fetch(url, options);
  const client = new Octokit({ auth: t.gh.tokenFor("app"), baseUrl: t.gh.url, request: { fetch: neverAnswering } });
  const github = githubOf(client, t.gh.owner, t.gh.repo);
  await gatePull({ number: pr.number }, engineDeps(t.gh, t.env, { github }));
  expect([verdict(pr), download.aborted, count(t, "repos/download-tarball-archive")]).toEqual(["blocked", true, 0]);
});

test("an archive whose link has expired is asked for through the API", async () => {
  const t = await stage("engine", {
    files: { "src/login.js": "export const admit = (user) => isValid(user.session, 0);\n" },
  });
  t.gh.fail(archive, { status: 404 });
  await opened(t, risky).run();
  expect(count(t, "repos/download-tarball-archive")).toBe(1);
  expect(t.models.calls.some(({ text }) => text.includes("export const admit"))).toBe(true);
});

test.each([
  ["docs", typo, {}, {}],
  ["a draft", risky, {}, { draft: true }],
  ["a repository with no key", risky, { vendors: [] }, {}],
])("no archive is fetched for %s", async (_, files, options, details) => {
  const t = await stage("engine", options);
  await opened(t, files, details).run();
  expect([count(t, archive), t.models.calls.length]).toEqual([0, 0]);
});

test("no model is called where GitHub refuses to save the reservation", async () => {
  const t = await stage();
  const { pr, run } = opened(t, risky);
  t.gh.fail("issues/create-comment", refusal, { times: 99 });
  await expect(run()).rejects.toThrow();
  expect([verdict(pr), t.models.calls.length]).toEqual(["error", 0]);
});

test("a head's first status is written beside the reservation", async () => {
  const t = await stage();
  const { pr, run } = opened(t, risky);
  holdUntil(t, "repos/create-commit-status", "issues/create-comment");
  await run();
  expect(verdict(pr)).toBe("pass");
});

test("a green status is replaced before the reservation is saved", async () => {
  const t = await stage();
  const pr = await t.open(risky);
  const shown = [];
  t.gh.intercept(({ operation }) => void (operation === "issues/update-comment" && shown.push(verdict(pr))));
  await t.say(pr, "bob", "/converge review");
  expect([shown[0], verdict(pr)]).toEqual(["pending", "pass"]);
});

test("a token that may not write statuses gets one summary, and the review runs once that is put right", async () => {
  const t = await stage();
  const { pr, run } = opened(t, risky);
  const allow = t.gh.fail("repos/create-commit-status", refusal, { times: 99 });
  for (let count = 0; count < 3; count++) await expect(run()).rejects.toThrow();
  expect([summaries(pr).length, t.models.calls.length]).toEqual([1, 0]);
  allow();
  await run();
  expect(verdict(pr)).toBe("pass");
});
