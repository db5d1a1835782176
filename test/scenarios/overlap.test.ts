import { gatePull } from "../../src/engine/pull/run.js";
import { leak, risky, typo } from "./changes.js";
import { engineDeps } from "./deps.js";
import { stage, verdict } from "./stage.js";

const compare = "repos/compare-commits";
const archive = "download";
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

test.each(["issues/create-comment", "repos/create-commit-status"])(
  "no model is called where GitHub refuses the reservation's %s",
  async (operation) => {
    const t = await stage();
    const { pr, run } = opened(t, risky);
    t.gh.fail(operation, { status: 403, body: { message: "Resource not accessible by integration" } }, { times: 9 });
    await expect(run()).rejects.toThrow();
    expect(t.models.calls).toEqual([]);
    expect(verdict(pr)).not.toBe("pass");
  },
);
