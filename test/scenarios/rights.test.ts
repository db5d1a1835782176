import { decodeLedger } from "../../src/ledger/format.js";
import { findsDefect } from "../panel/script.js";
import { buggy, defect, leak, risky, typo, workflowChange } from "./changes.js";
import { replies, stage, verdict } from "./stage.js";

describe("whoever pushed is an author", () => {
  test.each([
    ["under their own name", "bob"],
    ["under the author's name", "alice"],
  ])("%s", async (_, author) => {
    const t = await stage();
    const pr = await t.open(typo);
    const before = pr.head;
    const sha = t.gh.commit("scratch", { ...typo, ...workflowChange }, { author });
    pr.forcePush(sha, "bob");
    pr.check("test");
    pr.review("bob");
    await t.look(pr);
    await t.say(pr, "bob", "/converge approve mine");
    expect([pr.head === before, verdict(pr)]).toEqual([false, "needs-human"]);
    expect(pr.summary()).toContain("nor pushed to it (as `alice`, `bob` did)");
    await t.say(pr, "carol", "/converge approve read it");
    expect(verdict(pr)).toBe("pass");
  });

  test("the commits tell where GitHub does not show the pushes", async () => {
    const t = await stage();
    t.gh.fail("repos/list-activities", { status: 404, body: { message: "Not Found" } }, { times: 9 });
    const pr = await t.open(typo);
    pr.push(workflowChange, { author: "bob" });
    pr.review("bob");
    expect((await t.gates(pr)).G8.state).toBe("needs-human");
  });

  test("but not for updating the branch", async () => {
    const t = await stage();
    const pr = await t.open(workflowChange);
    pr.review("bob");
    t.gh.commit("main", { "docs/news.md": "News.\n" });
    pr.updateBranch("bob");
    expect((await t.gates(pr)).G8.state).toBe("pass");
  });
});

describe("a hold", () => {
  test("is taken from a comment that was edited, before or after the first run, and only once", async () => {
    const t = await stage();
    const [early, late] = [await t.open(typo), await t.open({ "docs/b.md": "B.\n" })];
    early.editComment(early.comment("bob", "/converge hold leagl"), "bob", "/converge hold legal");
    const slip = await t.say(late, "bob", "/converge hlod");
    late.editComment(slip, "bob", "/converge hold");
    for (const pr of [early, late]) await t.look(pr);
    expect([early, late].map(verdict)).toEqual(["needs-human", "needs-human"]);

    await t.say(late, "bob", "/converge release");
    late.editComment(slip, "bob", "/converge hold (over now)");
    await t.look(late);
    expect(verdict(late)).toBe("pass");
  });

  test("is all that an edited comment can give, and the rest is refused aloud", async () => {
    const t = await stage();
    const pr = await t.open(workflowChange);
    pr.editComment(pr.comment("bob", "Hello."), "alice", "/converge approve fine");
    await t.look(pr);
    await t.look(pr);
    expect([verdict(pr), replies(pr).map(({ body }) => body)]).toEqual([
      "needs-human",
      [expect.stringContaining("new comment")],
    ]);
  });

  test.each([
    ["edited", (pr, hold) => pr.editComment(hold, "alice", "Nothing.")],
    ["deleted", (pr, hold) => pr.deleteComment(hold)],
    [
      "deleted, and the branch rewritten",
      (pr, hold) => [pr.deleteComment(hold), pr.push({}, { amend: true, message: "Anew" }), pr.check("test")],
    ],
  ])("outlives the summary together with its comment being %s", async (_, tamper) => {
    const t = await stage();
    const pr = await t.open(typo);
    await t.say(pr, "bob", "/converge hold first");
    await t.say(pr, "bob", "/converge release");
    tamper(pr, await t.say(pr, "bob", "/converge hold second"));
    pr.deleteComment(pr.summaryComment());
    expect((await t.gates(pr)).G8.reason).toContain("On hold by `bob`");
    await t.say(pr, "bob", "/converge release");
    pr.deleteComment(pr.summaryComment());
    await t.look(pr);
    expect(verdict(pr)).toBe("pass");
  });

  test("that a stranger asks for does not stop the panel", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: risky, base: "release" });
    const { answer } = t;
    t.answer = (call) => (t.models.calls.length === 1 && pr.comment("dave", "/converge hold"), answer(call));
    await t.look(pr);
    expect(verdict(pr)).toBe("pass");
  });

  test("that another run records while this one's write is delayed is not overwritten", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    pr.check("test", "in_progress");
    await t.look(pr);
    pr.check("test");
    const stop = t.gh.intercept(async ({ write }) => {
      if (!write) return;
      stop();
      await t.say(pr, "bob", "/converge hold");
    });
    await t.look(pr, { mayOverlap: true });
    expect([verdict(pr), t.gh.statuses.filter(({ state }) => state === "success")]).toEqual(["needs-human", []]);
  });
});

describe("the panel's limits", () => {
  test("clean rounds do not use up panel.maxRounds", async () => {
    const t = await stage("engine", { config: "panel: { maxRounds: 1 }" });
    const pr = await t.open(risky);
    await t.push(pr, { "src/auth/more.rb": "ttl = 60\n" });
    expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 6]);
  });

  test("a crash costs a small budget about what was sent, and the reservation grows before it is passed", async () => {
    const t = await stage("engine", { config: "panel: { tokenBudget: 60000 }" });
    const reserved = (pr) => decodeLedger(/converge:ledger (\S+)/.exec(pr.summary())[1]).reserved;
    const pr = t.gh.open({ files: risky });
    const crash = new AbortController();
    const { answer } = t;
    t.answer = (call) => (crash.abort(), answer(call));
    await expect(t.look(pr, { signal: crash.signal })).rejects.toThrow();
    expect(reserved(pr)).toBeLessThan(10_000);
    t.answer = answer;
    await t.look(pr);
    expect(verdict(pr)).toBe("pass");

    const wordy = t.gh.open({ files: buggy });
    const seen = [];
    t.answer = (call) => (seen.push(reserved(wordy)), { ...findsDefect(defect)(call), padding: "x".repeat(12_000) });
    await t.look(wordy);
    expect([verdict(wordy), seen.at(-1) > seen[0], reserved(wordy)]).toEqual(["blocked", true, 0]);
  });

  test("a round that reserves the last of the budget asks for no person while it runs", async () => {
    const t = await stage("engine", { config: "panel: { tokenBudget: 30000 }" });
    const pr = t.gh.open({ files: buggy });
    const seen = [];
    t.answer = (call) => (seen.push(verdict(pr)), { ...findsDefect(defect)(call), padding: "x".repeat(20_000) });
    await t.look(pr);
    expect([new Set(seen), verdict(pr)]).toEqual([new Set(["pending"]), "blocked"]);
  });
});

test.each([false, true])(
  "a secret stands when the change grows too large to read (summary lost: %s)",
  async (isLost) => {
    const t = await stage();
    const pr = await t.open(leak);
    if (isLost) pr.deleteComment(pr.summaryComment());
    pr.push(Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`docs/${n}.md`, "x\n"])));
    pr.check("test");
    pr.review("bob");
    await t.say(pr, "bob", "/converge");
    expect(pr.status().description).toMatch(/^Blocked \(G4\)/);
  },
);

describe("where the branch demands resolved conversations", () => {
  test.each([false, true])("Converge resolves its thread on a fixed finding (classic: %s)", async (classic) => {
    const t = await stage("engine", { answer: findsDefect(defect) });
    t.gh.protect({ checks: ["converge/gate"], conversations: true, classic });
    const pr = await t.open(buggy);
    expect(pr.status().description).toContain("G6");
    await t.push(pr, risky);
    expect([verdict(pr), pr.mergeState()]).toEqual(["pass", "CLEAN"]);
  });

  test("G2 says what is left where it may not", async () => {
    const t = await stage("engine", { answer: findsDefect(defect) });
    t.gh.app.permissions.contents = "read";
    t.gh.protect({ checks: ["converge/gate"], conversations: true });
    const pr = await t.open(buggy);
    await t.push(pr, risky);
    await t.look(pr);
    expect(pr.status().description).toMatch(/G2.*1 thread left/);
    expect(t.gh.requests.filter(({ operation }) => operation === "resolveReviewThread")).toHaveLength(1);
  });

  test("a thread that this very run opens keeps it from green", async () => {
    const finds = findsDefect({ ...defect, severity: "medium" });
    const t = await stage("engine", { answer: (call) => ({ ...finds(call), severity: "medium" }) });
    t.gh.protect({ checks: ["converge/gate"], conversations: true });
    const pr = await t.open(buggy);
    expect([verdict(pr), t.gh.statuses.filter(({ state }) => state === "success")]).toEqual(["blocked", []]);
  });
});

test("auto-merge is not turned on with the workflow's token, and the summary says why", async () => {
  const t = await stage("engine", { config: "autoMerge: squash" });
  t.gh.protect({ checks: ["converge/gate"] });
  const pr = t.gh.open({ files: typo });
  await t.look(pr, { pushesStartCi: false });
  expect([verdict(pr), pr.autoMerge, pr.summary()]).toEqual(["pass", null, expect.stringContaining("start no deploy")]);
});
