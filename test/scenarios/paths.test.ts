import { setTimeout as sleep } from "node:timers/promises";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findsDefect } from "../panel/script.js";
import { runAction } from "../support/run.js";
import { scratchDir } from "../support/scratch.js";
import { buggy, defect, risky, typo, workflowChange } from "./changes.js";
import { inlineComments, stage, summaries, verdict } from "./stage.js";

describe.each(["Action", "App"])("through the %s", (mode) => {
  test("a fork is found from its workflow run, and its panel waits for a writer", async () => {
    const t = await stage(mode);
    const pr = t.gh.open({ files: risky, author: "dave", fork: true });
    await t.send("workflow_run", "completed", pr.check("test"));
    expect([verdict(pr), t.models.calls.length]).toEqual(["needs-human", 0]);

    await t.say(pr, "dave", "/converge");
    expect(t.models.calls).toEqual([]);
    await t.say(pr, "bob", "/converge");
    expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 3]);
  });

  test("a merge-queue commit gets the verdict without G1 and G2, and loses it to a hold", async () => {
    const t = await stage(mode);
    const pr = await t.open(risky);
    const queue = pr.enqueue();
    t.gh.protect({ strict: true, checks: ["test", "converge/gate"] });
    t.gh.commit("main", { "docs/news.md": "News.\n" });
    queue.check("test", "success", { event: "merge_group" });
    await t.send("merge_group", "checks_requested", queue);
    expect([verdict(queue), verdict(pr), t.models.calls.length]).toEqual(["pass", "blocked", 3]);

    await t.say(pr, "bob", "/converge hold");
    expect(verdict(queue)).toBe("needs-human");
  });

  test("a merge-queue commit is not green while its pull request is a draft", async () => {
    const t = await stage(mode);
    const pr = await t.open(typo);
    pr.edit({ draft: true });
    const queue = pr.enqueue();
    queue.check("test", "success", { event: "merge_group" });
    await t.send("merge_group", "checks_requested", queue);
    expect(queue.status().description).toMatch(/^Waiting \(G1\): It is a draft/);
  });

  test("two pull requests on one head share the worse verdict, until that one closes", async () => {
    const t = await stage(mode);
    const first = await t.open(typo);
    const second = t.gh.open({ branch: first.branch, base: "release" });
    await t.say(second, "bob", "/converge hold");
    await t.look(first);
    expect(first.status().description).toMatch(/^Needs a maintainer \(#2, G8\)/);

    second.close();
    await t.send("pull_request", "closed", second);
    expect(verdict(first)).toBe("pass");
  });

  test("a hold outlives its comment and the summary, though the status shows another pull request", async () => {
    const t = await stage(mode);
    const first = await t.open(typo);
    const second = t.gh.open({ branch: first.branch, base: "release" });
    await t.say(first, "bob", "/converge hold");
    const hold = second.comment("bob", "/converge hold");
    await t.look(second);
    for (const comment of [hold, second.summaryComment()]) second.deleteComment(comment);
    await t.look(second);

    await t.say(first, "bob", "/converge release");
    expect(first.status().description).toMatch(/^Needs a maintainer \(#2, G8\)/);
    await t.say(second, "bob", "/converge release");
    expect(verdict(second)).toBe("pass");
  });

  test("a new base branch voids a sign-off", async () => {
    const t = await stage(mode);
    const pr = await t.open(workflowChange);
    await t.send("pull_request_review", "submitted", pr.review("bob"));
    expect(verdict(pr)).toBe("pass");

    pr.retarget("release");
    await t.send("pull_request", "edited", pr);
    expect([verdict(pr), pr.labels]).toEqual(["needs-human", ["converge: needs human"]]);
  });

  test("a closed pull request gets no write", async () => {
    const t = await stage(mode);
    const pr = t.gh.open({ files: typo });
    pr.close();
    await t.send("pull_request", "closed", pr);
    expect(t.gh.writes().filter(({ operation }) => !operation.startsWith("apps/"))).toEqual([]);
  });
});

describe("the Action", () => {
  test.each([
    ["a fork", { author: "dave", fork: true }],
    ["Dependabot", { author: "dependabot[bot]" }],
  ])("leaves %s to the relay, which judges it", async (_, details) => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo, ...details });
    expect((await t.look(pr)).code).toBe(0);
    expect(t.gh.requests).toEqual([]);

    await t.send("workflow_run", "completed", pr.check("relay", "success", { workflow: "Converge relay" }));
    expect(verdict(pr)).toBe("pass");
    expect(pr.summary()).toContain("No CI ran");
  });

  test("works against Enterprise Server's addresses", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo });
    const { outputs, summary } = await t.look(pr, { env: { GITHUB_API_URL: `${t.gh.url}/api/v3` } });
    expect([outputs.verdict, JSON.parse(outputs.report).gates.length]).toEqual(["pass", 8]);
    expect(summary).toContain("Ready to merge");
    expect(t.gh.requests.every(({ enterprise }) => enterprise)).toBe(true);
  });

  test("yields to the App, and takes its own summary away", async () => {
    const t = await stage("App", { answer: findsDefect(defect) });
    const pr = t.gh.open({ files: buggy });
    const act = () => runAction(t.gh, "pull_request", t.gh.payload("pull_request", "opened", pr), { env: t.env });
    await act();
    await t.look(pr);
    expect((await act()).stdout).toContain("keeps the summary");
    expect([summaries(pr).length, inlineComments(pr).length, verdict(pr)]).toEqual([1, 1, "blocked"]);
    expect(summaries(pr)[0].author).not.toBe("github-actions[bot]");
  });

  test("sweeps up a pull request whose events were lost", async () => {
    const t = await stage("Action");
    const [lost, other] = [t.gh.open({ files: typo }), t.gh.open({ files: workflowChange })];
    await t.send("schedule");
    expect([verdict(lost), verdict(other)]).toEqual(["pass", "needs-human"]);
  });

  test("sits out the grace period, and so sees a check that registers late", async () => {
    const t = await stage("Action", { grace: 4 });
    const pr = t.gh.open({ files: typo });
    pr.check("lint");
    t.gh.intercept(({ operation }) => void (operation === "issues/create-comment" && pr.check("test", "failure")));
    await t.look(pr);
    expect(t.gh.statuses.map(({ state }) => state)).not.toContain("success");
    expect(verdict(pr)).toBe("blocked");
  });

  test("does not wait for its own job, whatever it is called, nor mind that one was cancelled", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo });
    pr.check("Merge gate", "cancelled", { workflow: "Policy", event: "pull_request_review" });
    await t.look(pr, { workflow: "Policy", job: "Merge gate", env: { GITHUB_JOB: "gate" } });
    expect(verdict(pr)).toBe("pass");
  });

  test("still counts the other jobs of a workflow that it shares", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo });
    pr.check("test", "failure", { workflow: "CI", event: "push" });
    pr.check("gate", "success", { workflow: "CI", event: "push" });
    await t.look(pr, { workflow: "CI" });
    expect(verdict(pr)).toBe("blocked");
  });

  test("names a missing permission, and posts an error and not a green", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo });
    pr.check("test");
    const permissions = {
      contents: "read",
      checks: "read",
      statuses: "write",
      pull_requests: "write",
      metadata: "read",
    };
    const { code, stdout } = await t.look(pr, { permissions });
    expect([code, pr.status().state]).toEqual([1, "error"]);
    expect(stdout).toContain("actions: read");
  });

  test("remembers a SARIF error on runs that have no SARIF, until the next push", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: typo });
    const workspace = scratchDir("workspace");
    const place = { physicalLocation: { artifactLocation: { uri: "README.md" }, region: { startLine: 3 } } };
    const results = [{ level: "error", message: { text: "Too enthusiastic" }, locations: [place] }];
    writeFileSync(
      join(workspace, "lint.sarif"),
      JSON.stringify({ runs: [{ tool: { driver: { name: "prose" } }, results }] }),
    );
    await t.look(pr, { workspace, inputs: { sarif: "lint.sarif" } });
    await t.say(pr, "alice", "/converge status");
    expect(pr.status().description).toContain("Too enthusiastic");

    pr.deleteComment(pr.summaryComment());
    await t.look(pr);
    expect(verdict(pr)).toBe("blocked");
    await t.push(pr, { "README.md": "# Widgets\n" });
    expect(verdict(pr)).toBe("pass");
  });

  test("runs the config's commands only when opted in, and never for a fork", async () => {
    const t = await stage("Action", { config: "commands:\n  test: grep -q evryone README.md\n" });
    const optIn = (pr) => ({ workspace: t.gh.checkout(pr.head), inputs: { "run-commands": true } });
    const pr = await t.open(typo);
    expect(verdict(pr)).toBe("pass");
    await t.look(pr, optIn(pr));
    expect(pr.status().description).toContain("The test command");

    // Neither a run that cannot repeat it nor a dismissal on an earlier head forgets the failure.
    await t.say(pr, "alice", "/converge");
    expect(verdict(pr)).toBe("blocked");
    await t.say(pr, "bob", `/converge dismiss ${/`(\w{8})`/.exec(pr.summary())[1]} flaky`);
    expect(verdict(pr)).toBe("pass");
    pr.push({ "docs/more.md": "More.\n" });
    pr.check("test");
    await t.look(pr, optIn(pr));
    expect(verdict(pr)).toBe("blocked");

    const fork = t.gh.open({ files: { "README.md": "# Forked\n" }, author: "dave", fork: true });
    await t.send("workflow_run", "completed", fork.check("test"), optIn(fork));
    expect(verdict(fork)).toBe("pass");
  });

  test("gives a patch one more attempt after a crash, and then asks a person", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: risky });
    const answer = t.answer;
    for (let crashes = 0; crashes < 2; crashes++) {
      const crash = new AbortController();
      t.answer = (call) => sleep(300, answer(call), crash.abort());
      await t.look(pr, { signal: crash.signal });
      expect(verdict(pr)).toBe("pending");
    }
    t.answer = answer;
    await t.look(pr);
    expect(pr.status().description).toContain("cut short twice");
    await t.say(pr, "bob", "/converge");
    expect(verdict(pr)).toBe("pass");
  });

  test("a sweep leaves alone a pull request whose panel another run has sitting", async () => {
    const t = await stage("Action");
    const pr = t.gh.open({ files: risky });
    const answer = t.answer;
    let sweep;
    t.answer = async (call) => {
      await (sweep ??= t.send("schedule"));
      return answer(call);
    };
    await t.look(pr);
    expect((await sweep).stdout).toContain("Another run is at work");
    expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 3]);
  });
});
