import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { typo } from "../scenarios/changes.js";
import { stage, verdict } from "../scenarios/stage.js";
import { scratchDir } from "../support/scratch.js";

const inGroup = ({ number }, more?) => ({ inputs: { "pull-request": number, ...more } });

test("the listing job needs only read access, and gives no output where there is nothing to do", async () => {
  const t = await stage("Action");
  const permissions = {
    actions: "read",
    checks: "read",
    contents: "read",
    issues: "read",
    pull_requests: "read",
    statuses: "read",
  };
  const list = () => t.send("schedule", undefined, undefined, { permissions, inputs: { "list-only": true } });
  expect(await list()).toMatchObject({ code: 0, outputs: { "pull-requests": "" } });
  t.gh.open();
  expect(await list()).toMatchObject({ code: 0, outputs: { "pull-requests": "[1]" } });
  expect(t.gh.writes()).toEqual([]);
});

test("a job in one pull request's group writes to no other", async () => {
  const t = await stage("Action");
  const [first, second] = [t.gh.open({ files: typo }), t.gh.open()];
  const { stdout } = await t.send("schedule", undefined, undefined, inGroup(first));
  expect([verdict(first), verdict(second), stdout]).toEqual([
    "pass",
    undefined,
    expect.not.stringContaining("::warning"),
  ]);

  const sibling = t.gh.open({ branch: second.branch, base: "release" });
  sibling.close();
  await t.send("issue_comment", "created", sibling.comment("bob", "/converge status"), inGroup(sibling));
  expect(verdict(second)).toBeUndefined();
});

test("a released workflow still gates every pull request, and is told once how to update", async () => {
  const t = await stage("Action");
  const pulls = [t.gh.open({ files: typo }), t.gh.open()];
  const { stdout } = await t.send("schedule");
  expect(pulls.map(verdict)).toEqual(["pass", "pass"]);
  expect(stdout.match(/^::warning::.*converge init/gm)).toHaveLength(1);
});

test("require-owner-config judges nothing until the owner's config is read", async () => {
  const t = await stage("Action");
  const pr = t.gh.open({ files: typo });
  await t.look(pr, inGroup(pr, { "require-owner-config": true }));
  expect(verdict(pr)).toBe("error");
  t.gh.ownerRepo({ ".github/converge.yml": "sensitivity: low\n" });
  await t.look(pr, inGroup(pr, { "require-owner-config": true }));
  expect(verdict(pr)).toBe("pass");
});

test.each([{}, { "list-only": true }])("a sweep with %j stops when the rate limit runs low", async (inputs) => {
  const t = await stage("Action");
  t.gh.open();
  const reset = String(Math.floor(Date.now() / 1000) + 1800);
  const headers = { "x-ratelimit-limit": "1000", "x-ratelimit-remaining": "100", "x-ratelimit-reset": reset };
  t.gh.intercept((_, reply) => ({ status: 200, ...reply, headers }), { after: true });
  const { code, stdout, outputs } = await t.send("schedule", undefined, undefined, { inputs });
  expect([code, outputs["pull-requests"] ?? "", t.gh.writes()]).toEqual([0, "", []]);
  expect(stdout).toContain("left to the next sweep");
});

test("a pull-request input that is no number fails the job before any request", async () => {
  const t = await stage("Action");
  const { code, stdout } = await t.look(t.gh.open(), inGroup({ number: "#1" }));
  expect([code, stdout, t.gh.requests]).toEqual([1, expect.stringContaining("pull request's number"), []]);
});

test("an unexpected error is logged with its stack, and an expected one is not", async () => {
  const t = await stage("Action");
  const pr = t.gh.open();
  const path = join(scratchDir(), "event.json");
  writeFileSync(path, JSON.stringify({ action: "opened", pull_request: { number: "one" } }));
  const frame = /^ +at .*\.js\b.*:\d+/m;
  expect(await t.look(pr, { env: { GITHUB_EVENT_PATH: path } })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(frame),
  });
  expect(await t.look(pr, { inputs: { "run-commands": "maybe" } })).toMatchObject({
    code: 1,
    stdout: expect.not.stringMatching(frame),
  });
});
