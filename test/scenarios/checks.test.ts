import { risky, typo, workflowChange } from "./changes.js";
import { stage, verdict } from "./stage.js";

const source = { "src/cart.js": "export const total = (items) => items.size;\n" };
const again = { newRun: true };

describe("which results count", () => {
  const cases = {
    "a failure stands when a later run skips the job": [
      "fail",
      (pr) => [pr.check("test", "failure"), pr.check("test", "skipped", again)],
    ],
    "a failure stands when a later run is skipped whole": [
      "fail",
      (pr) => [pr.check("test", "failure"), pr.workflow("CI", "skipped", again)],
    ],
    "a review bot's status does not count": [
      "pass",
      (pr) => [pr.check("test"), pr.setStatus("CodeRabbit", "failure", { creator: "coderabbitai[bot]" })],
    ],
  };
  test.each(Object.entries(cases))("%s", async (_, [state, arrange]) => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    arrange(pr);
    expect((await t.gates(pr)).G3.state).toBe(state);
  });

  test("a required job that is skipped blocks on the job that failed, and alone it passes and is named", async () => {
    const t = await stage();
    t.gh.protect({ checks: ["test", "converge/gate"] });
    const pr = t.gh.open({ files: typo });
    pr.check("build", "failure");
    pr.check("test", "skipped");
    expect((await t.gates(pr)).G3).toMatchObject({ state: "fail", reason: "The check `build` did not pass." });
    pr.check("build", "queued");
    expect((await t.gates(pr)).G3.state).toBe("pending");
    pr.check("build");
    expect((await t.gates(pr)).G3).toMatchObject({ state: "pass", reason: "Skipped: `test`." });
  });
});

describe("CI that does not report", () => {
  test.each(["Tidy [skip ci]", "Tidy\n\n\nskip-checks: true"])(
    "%j needs a sign-off on source, though a labeller ran",
    async (message) => {
      const t = await stage("engine", { files: workflowChange });
      const [pr, docs] = [source, typo].map((files) => t.gh.open({ files, message }));
      pr.check("label", "success", { workflow: "Labels", event: "pull_request_target" });
      expect([(await t.gates(pr)).G3.state, (await t.gates(docs)).G3.state]).toEqual(["needs-human", "pass"]);
      await t.say(pr, "bob", "/converge approve only a rename");
      expect(verdict(pr)).toBe("pass");
    },
  );

  test("[skip ci] needs a sign-off on a version bump too", async () => {
    const manifest = (version) => ({ "package.json": `{\n  "dependencies": {\n    "pad": "${version}"\n  }\n}\n` });
    const t = await stage("engine", { files: { ...workflowChange, ...manifest("1.0.0") } });
    const pr = t.gh.open({ files: manifest("2.0.0"), message: "Bump pad [skip ci]" });
    expect((await t.gates(pr)).G3.state).toBe("needs-human");
  });

  test("a push that no workflow matches is cleared by a sign-off, and the summary says so", async () => {
    const t = await stage();
    const pr = await t.open({ ...typo, "backend/a.md": "A.\n" });
    pr.push({ "backend/a.md": null });
    await t.look(pr);
    expect([verdict(pr), pr.summary()]).toEqual(["needs-human", expect.stringContaining("/converge approve")]);
    pr.review("bob");
    await t.look(pr);
    expect(verdict(pr)).toBe("pass");
  });

  test("an approval of the head on which CI failed does not clear an empty commit that CI ignores", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    pr.check("test", "failure");
    pr.review("bob");
    await t.look(pr);
    pr.push({});
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });

  test.each([
    ["a push", {}],
    ["a force-push", { amend: true }],
  ])("a summary deleted before %s changes nothing", async (_, how) => {
    const t = await stage();
    const pr = await t.open(risky);
    pr.review("bob");
    pr.deleteComment(pr.summaryComment());
    pr.push({ "docs/more.md": "More.\n" }, how);
    expect((await t.gates(pr)).G3).toMatchObject({
      state: "needs-human",
      reason: expect.stringContaining("earlier commit"),
    });
  });

  test("a dead outside status is cleared by a sign-off past its deadline, and not by an earlier one", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    pr.setStatus("ci/other", "pending");
    pr.review("bob");
    await t.look(pr);
    expect(pr.summary()).toContain("/converge status");
    t.wait(121);
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
    await t.say(pr, "bob", "/converge approve that service is gone");
    expect(verdict(pr)).toBe("pass");
  });
});

describe("a merge-queue commit", () => {
  test("waits for its own CI, and fails with it", async () => {
    const t = await stage();
    const pr = await t.open(typo);
    const entry = pr.enqueue();
    const verdicts = [];
    for (const result of ["in_progress", "failure", "success"]) {
      entry.check("test", result, { event: "merge_group" });
      await t.look(pr);
      verdicts.push(verdict(entry));
    }
    expect([...verdicts, verdict(pr)]).toEqual(["pending", "blocked", "pass", "pass"]);
  });

  test("is not green while a pull request ahead of it is held", async () => {
    const t = await stage();
    const [first, second] = [await t.open(typo), await t.open({ "docs/b.md": "B.\n" })];
    const entries = [first.enqueue(), second.enqueue()];
    const hold = first.comment("bob", "/converge hold");
    await t.look(second);
    expect(entries[1].status()).toMatchObject({ state: "pending", description: expect.stringContaining("#1") });

    first.deleteComment(hold);
    await t.look(first);
    expect(entries.map(verdict)).toEqual(["pass", "pass"]);
    await t.say(first, "bob", "/converge hold");
    expect(entries.map(verdict)).toEqual(["needs-human", "needs-human"]);
  });
});

describe("an expected bot", () => {
  const bot = "coderabbitai[bot]";
  const status = (description) => (pr) => pr.setStatus("CodeRabbit", "success", { creator: bot, description });
  const cases = {
    "a reply in an old thread is no review": ["pending", (pr, thread) => pr.reply(thread, bot, "Thanks!")],
    "a green status that says so is none": ["pending", status("Review rate limited")],
    "a green status beside a notice is none": [
      "pending",
      (pr) => [pr.comment(bot, "> ## Review limit reached"), status("")(pr)],
    ],
    "another account's status is none": [
      "pending",
      (pr) => pr.setStatus("CodeRabbit", "success", { creator: "alice" }),
    ],
    "a clean review that is only a status counts": ["pass", status("Review completed")],
    "so does a check run": ["pass", (pr) => pr.check("Review", "success", { app: "coderabbitai" })],
  };
  test.each(Object.entries(cases))("%s", async (_, [state, arrange]) => {
    const t = await stage("engine", { config: "bots: { expected: [coderabbitai] }" });
    const pr = t.gh.open({ files: typo });
    const thread = pr.thread(bot, "README.md", 3, "A comma?");
    pr.reply(thread, "alice", "No.");
    expect((await t.gates(pr)).G6.state).toBe("pass");
    pr.push({ "docs/more.md": "More.\n" });
    arrange(pr, thread);
    expect((await t.gates(pr)).G6.state).toBe(state);
  });
});
