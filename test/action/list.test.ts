import { listPulls } from "../../src/action/list.js";
import { hintsOf } from "../../src/engine/events/hints.js";
import { findsDefect } from "../panel/script.js";
import { buggy, defect, leak, risky, typo, workflowChange } from "../scenarios/changes.js";
import { stage, verdict } from "../scenarios/stage.js";
import { engineDeps } from "../scenarios/deps.js";

const hours = 60;

/** What the read-only job lists, which must take no write and no model call. */
async function listed(t, event = "schedule", about = [], mayGoOn?) {
  const before = [t.gh.writes().length, t.models.calls.length];
  const numbers = await listPulls(hintsOf(event, t.gh.payload(event, ...about)), engineDeps(t.gh, t.env), mayGoOn);
  expect([t.gh.writes().length, t.models.calls.length]).toEqual(before);
  return numbers.sort();
}

describe("a sweep starts no job", () => {
  test("for pull requests where nothing changed, whatever their verdict", async () => {
    const t = await stage();
    for (const files of [typo, risky, leak, workflowChange]) await t.open(files);
    await t.open(risky, { author: "dave", fork: true });
    await t.open({ ...risky, ...workflowChange }, { author: "dave", fork: true });
    await t.open(risky, { draft: true, title: "Draft" });
    const [held, running, failed] = ["Held", "Running", "Failed"].map((title) => t.gh.open({ files: risky, title }));
    held.check("test");
    await t.say(held, "bob", "/converge hold");
    running.check("test", "in_progress");
    failed.check("test", "failure");
    for (const pr of [running, failed]) await t.look(pr);
    t.answer = findsDefect(defect);
    await t.open(buggy);
    expect(await listed(t)).toEqual([]);

    t.wait(3 * hours);
    expect(await listed(t)).toEqual([running.number]);
    await t.look(running);
    t.wait(48 * hours);
    expect(await listed(t)).toEqual([]);
  });

  test("for an error that still stands", async () => {
    const t = await stage("engine", { config: "ignor: []\n" });
    await expect(t.open(typo)).rejects.toThrow();
    expect(await listed(t)).toEqual([]);
    t.gh.commit("main", { ".github/converge.yml": "" });
    expect(await listed(t)).toEqual([1]);
  });

  test("when the rate limit runs low", async () => {
    const t = await stage();
    t.gh.open();
    expect(await listed(t, "schedule", [], async () => false)).toEqual([]);
  });
});

describe("a sweep starts a job", () => {
  test.each([
    ["a hold", (pr) => pr.comment("bob", "/converge hold")],
    ["a command that leaves the verdict alone", (pr) => pr.comment("bob", "/converge help")],
    ["a change request", (pr) => pr.review("bob", "REQUEST_CHANGES", "No.")],
    ["a failed re-run", (pr) => pr.check("test", "failure")],
    ["a push", (pr) => pr.push({ "docs/more.md": "More.\n" })],
    ["a deleted summary", (pr) => pr.deleteComment(pr.summaryComment())],
    ["an edited summary", (pr) => pr.editComment(pr.summaryComment(), "alice", `${pr.summary()}\nAll fine.`)],
  ])("hours after the event for %s was lost", async (_, happen) => {
    const t = await stage();
    const pr = await t.open(typo);
    happen(pr);
    t.wait(5 * hours);
    expect(await listed(t)).toEqual([1]);
  });

  test.each(["failure", "in_progress"])("days after a green head's CI went to %s with no event", async (state) => {
    const t = await stage();
    const pr = await t.open(typo);
    t.wait(48 * hours);
    pr.check("test", state);
    expect(await listed(t)).toEqual([1]);
  });

  test("for a resolved thread, where the panel has yet to run", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: { ...risky, ...typo } });
    const thread = pr.thread("bob", "README.md", 3, "Why?");
    pr.check("test");
    await t.look(pr);
    t.wait(48 * hours);
    expect([verdict(pr), await listed(t)]).toEqual(["blocked", []]);
    pr.resolve(thread, "bob");
    expect(await listed(t)).toEqual([1]);
  });

  test("for a lost command that lets a fork's panel run", async () => {
    const t = await stage();
    const pr = await t.open(risky, { author: "dave", fork: true });
    pr.comment("bob", "/converge");
    expect(await listed(t)).toEqual([1]);
  });
});

test("a manual start lists green pull requests too", async () => {
  const t = await stage();
  await t.open(typo);
  t.wait(48 * hours);
  expect(await listed(t, "workflow_dispatch")).toEqual([1]);
});

test("a closed pull request lists those that shared its head, and not itself", async () => {
  const t = await stage();
  const first = await t.open(typo);
  const second = t.gh.open({ branch: first.branch, base: "release" });
  second.close();
  expect(await listed(t, "pull_request", ["closed", second])).toEqual([1]);
});

test("CI on a merge queue's commit lists its pull request", async () => {
  const t = await stage();
  const queue = (await t.open(typo)).enqueue();
  expect(
    await listed(t, "workflow_run", ["completed", queue.check("test", "success", { event: "merge_group" })]),
  ).toEqual([1]);
  expect(await listed(t, "check_suite", ["completed", queue.check("test", "success", { app: "circleci" })])).toEqual([
    1,
  ]);
  expect(await listed(t, "status", [undefined, queue.setStatus("ci", "success")])).toEqual([1]);
});

test("a branch that is only named like a merge queue's is not taken for one", async () => {
  const t = await stage();
  const named = t.gh.open({ author: "dave", fork: true, branch: "gh-readonly-queue/main/pr-1-abc" });
  const hints = hintsOf("workflow_run", t.gh.payload("workflow_run", "completed", named.check("test")));
  expect(hints.filter(({ queued }) => queued)).toEqual([]);
});
