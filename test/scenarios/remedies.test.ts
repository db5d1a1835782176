import { gateAndWait } from "../../src/action/wait.js";
import { parseConfig } from "../../src/config/parse.js";
import { findsDefect, stepOf, verdict as ruling } from "../panel/script.js";
import { buggy, defect, leak, typo, workflowChange } from "./changes.js";
import { stage, verdict } from "./stage.js";
import { engineDeps } from "./deps.js";

test("an expected bot's neutral check is no review", async () => {
  const t = await stage("engine", { config: "bots: { expected: [cursor] }" });
  const pr = t.gh.open({ files: typo });
  pr.check("Bugbot", "neutral", { app: "cursor" });
  expect((await t.gates(pr)).G6.state).toBe("pending");
});

test("a sign-off over a contested finding is not green while the branch wants its thread resolved", async () => {
  const finds = findsDefect(defect);
  const answer = (call) => (stepOf(call) === "verify" ? ruling("unsure") : finds(call));
  const t = await stage("engine", { answer, config: "panel: { debateMaxRounds: 0 }" });
  t.gh.protect({ checks: ["converge/gate"], conversations: true });
  const pr = await t.open(buggy);
  expect(verdict(pr)).toBe("needs-human");
  await t.say(pr, "bob", "/converge approve read it");
  expect(pr.status().description).toMatch(/G2.*1 thread left/);
});

test("the Action waits out the grace period of a merge-queue commit", async () => {
  const t = await stage("engine", { config: "checks: { graceSeconds: 2, required: [test] }" });
  const pr = await t.open(typo);
  const entry = pr.enqueue();
  entry.check("smoke", "success", { event: "merge_group" });
  await gateAndWait({ number: pr.number }, engineDeps(t.gh, t.env));
  expect(verdict(entry)).toBe("pass");
});

test("where a commit cannot be fetched, a fixed syntax error goes and a secret stays", async () => {
  const t = await stage("engine", { files: { "data.json": "[]\n" } });
  const pr = await t.open({ "data.json": "{ broken\n", ...leak });
  expect(pr.summary()).toContain("data.json");
  pr.push({ "data.json": "{}\n", "src/client.js": null });
  pr.check("test");
  t.gh.fail("pulls/get", { status: 406, body: { message: "too_large" } }, { times: 9 });
  t.gh.fail("repos/get-commit", { status: 422, body: { message: "The diff takes too long" } }, { times: 9 });
  const { report } = await t.look(pr);
  expect(report.findings.map(({ source }) => source)).toEqual(["secrets"]);
  expect(report.unscanned[0]).toContain("too large to fetch");
});

test("quotes inside a check's name are part of it", () => {
  const { checks } = parseConfig(`checks: { required: ["Run 'lint'", "“test”"] }`);
  expect(checks.required).toEqual(["Run 'lint'", "test"]);
});

test.each([
  ["a second config", { ".github/converge.yaml": "sensitivity: high\n" }, "Keep one"],
  ["a misnamed one", { ".github/converge.yml": null, ".converge.yml": "sensitivity: high\n" }, "Rename it"],
])("a change that adds %s blocks, since it would stop the gate once merged", async (_, files, cure) => {
  const t = await stage("engine", { files: workflowChange });
  const pr = await t.open(files);
  expect([verdict(pr), pr.summary()]).toEqual(["blocked", expect.stringContaining(cure)]);
});

test.each([false, true])("a labeller does not replace CI that failed (summary lost: %s)", async (isLost) => {
  const t = await stage();
  const pr = t.gh.open({ files: typo });
  pr.check("test", "failure");
  await t.look(pr);
  for (const files of [{}, { "docs/more.md": "More.\n" }]) {
    if (isLost) pr.deleteComment(pr.summaryComment());
    pr.push(files);
    pr.check("label", "success", { workflow: "Labels", event: "pull_request_target" });
    expect((await t.gates(pr)).G3.state).toBe("needs-human");
  }
  pr.check("test");
  expect((await t.gates(pr)).G3.state).toBe("pass");
});

test("a regular expression in place of a glob is refused", () => {
  expect(() => parseConfig("humanDomain: { paths: ['^billing/.*'] }")).toThrow("regular expression");
});
