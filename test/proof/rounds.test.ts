import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { stepOf } from "../panel/script.js";
import { converge, good, inOrder, offByOne, rightFix, token } from "../repair/project.js";
import { inlineComments, stage, verdict } from "../scenarios/stage.js";
import { makeRepo } from "../support/repo.js";
import { path, project, proving, sandboxEnv, showsIt, written } from "./project.js";

const broken = { [path]: offByOne };
const byClaude = { message: "Sum faster\n\nCo-Authored-By: Claude <noreply@anthropic.com>" };

/** The engine, where it may run commands. `checkOuts` counts the copies that it asks for. */
async function running(answer, { config, ...options } = {}) {
  const s = await stage("engine", { files: project({ sensitivePaths: [path], ...config }), answer, ...options });
  const { send } = s;
  const checkOut = async (sha) => (
    s.checkOuts++,
    sandboxOf(s.gh.checkout(sha), sha, { ...process.env, ...sandboxEnv })
  );
  s.send = (event, action, subject) => send(event, action, subject, { checkOut });
  return Object.assign(s, {
    checkOuts: 0,
    steps: () =>
      s.models.calls
        .splice(0)
        .map(stepOf)
        .filter((step) => step !== "review"),
  });
}

test("the command line shows the test and its output, in the terminal and in JSON", async () => {
  const repo = makeRepo(project());
  repo.branch("work");
  repo.commit(broken);
  const { code, stdout, calls } = await converge(repo, ["review"], proving(), { env: sandboxEnv });
  expect([code, stdout]).toEqual([1, expect.stringMatching(/Proven regression[^]*cart\.total\(\[1, 2\]\)[^]*2 == 3/)]);
  expect(calls.find((call) => stepOf(call) === "prove").text).toContain("test/cart.test.js");
  expect(calls.at(-1).text).toContain("2 == 3");
  const { json } = await converge(repo, ["review", "--json"], proving(), { env: sandboxEnv });
  expect(json.findings[0].proof).toMatchObject({ kind: "regression", test: showsIt.test });
});

test("the Action posts a proof with run-commands, and the App and a fork never run one", async () => {
  const action = await stage("Action", { files: project(), answer: proving() });
  const pr = action.gh.open({ files: broken });
  const options = { inputs: { "run-commands": true }, workspace: action.gh.checkout(pr.head), env: sandboxEnv };
  await action.look(pr, options);
  expect(inlineComments(pr)[0].body).toMatch(/<summary>Proven regression[^]*```js\n[^]*2 == 3/);

  const app = await stage("App", { files: project(), answer: proving() });
  expect(verdict(await app.open(broken))).toBe("blocked");
  const fork = await running(proving());
  expect(verdict(await fork.open(broken, { fork: true }))).toBe("blocked");
  expect([app.models.calls.map(stepOf).includes("prove"), fork.steps(), fork.checkOuts]).toEqual([
    false,
    ["verify"],
    0,
  ]);
});

test("a change with no finding, or only a low one, makes no copy and no call for a test", async () => {
  const s = await running(proving({ severity: "low" }));
  await s.open({ [path]: good.replace("let sum", "var sum") });
  await s.open(broken);
  expect([s.steps(), s.checkOuts]).toEqual([["verify"], 0]);
});

test("a test that proves nothing is tried three times with the cause, and refutes nothing", async () => {
  const s = await running(proving({ test: written("assert.ok(true);") }));
  const pr = await s.open(broken);
  expect(s.models.calls.at(-2).text).toContain("it passes on the code under review");
  expect([verdict(pr), s.steps()]).toEqual(["blocked", ["prove", "prove", "prove", "verify"]]);
  expect(pr.summary()).toContain("is not proven");
});

test("a missing runner ends the tries, and is named", async () => {
  const s = await running(proving(), { config: { commands: { testFile: "no-runner {file}" } } });
  const pr = await s.open(broken);
  expect(s.steps()).toEqual(["prove", "verify"]);
  expect(pr.summary()).toContain("`commands.testFile` needs `no-runner`");
});

test("a second try sees the first one's output, with no secret in it", async () => {
  const fails = written(`throw new Error(${JSON.stringify([...token])}.join(""));`);
  const s = await running(proving({ test: inOrder(fails, showsIt) }));
  const pr = await s.open(broken);
  expect(JSON.stringify(s.models.calls.map(({ text }) => text))).not.toContain(token);
  expect([pr.summary().includes("Proven regression"), s.steps()]).toEqual([true, ["prove", "prove", "verify"]]);
});

test.each([
  ["calls it intended", { ruling: "refuted", severity: "medium" }, "pass", false],
  ["is unsure of a medium one", { ruling: "unsure", severity: "medium" }, "blocked", true],
  ["is unsure of a high one, a person decides with no debate", { ruling: "unsure" }, "needs-human", true],
  ["says that the test shows something else", { testShowsIt: false }, "blocked", false],
])("where the verifier %s", async (_, answers, expected, isShown) => {
  const s = await running(proving(answers));
  const pr = await s.open(broken);
  expect([verdict(pr), pr.summary().includes("Proven"), s.steps()]).toEqual([expected, isShown, ["prove", "verify"]]);
});

test("after a push the test keeps the finding open, closes it and reopens it, with no model", async () => {
  const s = await running(proving());
  const pr = await s.open(broken);
  s.steps();
  s.answer = (call) => (stepOf(call) === "review" ? { findings: [], need: [] } : undefined);
  const verdicts = [];
  const patched = `${offByOne}require("./first.js");\n`;
  const first = (code) => ({
    "src/first.js": `const cart = require("./cart.js");\nconst { total } = cart;\n${code}\n`,
  });
  for (const files of [
    { [path]: patched, ...first("") },
    first("cart.total = (prices) => total([0, ...prices]);"),
    first("cart.sum = total;"),
  ]) {
    await s.push(pr, files);
    verdicts.push(verdict(pr));
  }
  expect([verdicts, s.steps()]).toEqual([["blocked", "pass", "blocked"], []]);
});

test("a push that changes how tests run is not closed by the test alone", async () => {
  const s = await running(proving());
  const pr = await s.open(broken);
  s.steps();
  await s.push(pr, { [path]: good.replace("let sum", "var sum"), "jest.config.js": "module.exports = {};\n" });
  expect(s.steps()).toEqual(["recheck"]);
});

test("a finding that is raised again as more severe keeps its test", async () => {
  const s = await running(proving({ severity: "medium" }));
  const pr = await s.open(broken);
  s.steps();
  s.answer = proving({ test: written("", { test: null }) });
  await s.push(pr, { [path]: offByOne.replace("let sum", "var sum") });
  expect([s.steps(), pr.summary().includes("Proven regression")]).toEqual([["verify"], true]);
});

describe("with only the author's own brand", () => {
  const vendors = ["anthropic"];

  test.each(["confirmed", "refuted"])(
    "a proven regression wants an answer, even if %s, and G7 a person",
    async (ruling) => {
      const s = await running(proving({ ruling }), { vendors });
      const pr = await s.open(broken, byClaude);
      expect(verdict(pr)).toBe("blocked");
      pr.reply(pr.threads[0], "alice", "The first entry is a heading.");
      await s.look(pr);
      expect(verdict(pr)).toBe("needs-human");
    },
  );

  test("the author's answer does not hide a high finding from an independent panel", async () => {
    const s = await running(proving(), { vendors });
    const pr = await s.open(broken, byClaude);
    pr.reply(pr.threads[0], "alice", "The first entry is a heading.");
    await s.look(pr);
    Object.assign(s.env, s.models.env("openai", "gemini"));
    await s.push(pr, { [path]: offByOne.replace("let sum", "var sum") });
    expect(verdict(pr)).toBe("blocked");
  });

  test("a test that no longer fits is no longer shown, and its finding still wants an answer", async () => {
    const s = await running(proving(), { vendors });
    const pr = await s.open(broken, byClaude);
    const open = { reason: "It starts at 1.", fixed: false, quote: null, fix: null, need: [] };
    s.answer = (call) => (stepOf(call) === "recheck" ? open : proving()(call));
    await s.push(pr, { [path]: offByOne.replace("exports.total", "exports.sum") }, byClaude);
    expect([verdict(pr), pr.summary()]).toEqual(["blocked", expect.not.stringMatching(/proven regression/i)]);
    await s.push(pr, { [path]: offByOne }, byClaude);
    expect(pr.summary()).toContain("Proven regression");
  });

  test("locally it does not fail G6, the fix that was shown is applied, and its test gets no advice", async () => {
    const repo = makeRepo(project());
    repo.branch("work");
    repo.commit({ [path]: offByOne.replace("let sum", "var sum") }, byClaude.message);
    const run = (args, answer) => converge(repo, args, answer, { env: sandboxEnv, vendors });
    const { code, stdout } = await run(["review"], proving());
    expect([code, stdout]).toEqual([3, expect.stringContaining("high severity, wants an answer, proven regression")]);
    await run(["fix"], (call) => (stepOf(call) ? proving()(call) : rightFix));
    const { calls, stderr } = await run(["fix", "--apply"], proving());
    expect([calls, stderr]).toEqual([[], expect.stringContaining(`not yet tracked by git: ${showsIt.path}`)]);
    repo.commit({ [showsIt.path]: showsIt.test }, byClaude.message);
    expect((await run(["review"], () => ({ findings: [], need: [] }))).stdout).not.toContain("also pass");
  });

  test("the rest is advice", async () => {
    const s = await running(proving({ test: written("", { test: null }) }), { vendors });
    const pr = await s.open(broken, byClaude);
    expect([verdict(pr), inlineComments(pr)[0].body]).toEqual(["needs-human", expect.stringContaining("advice only")]);
  });

  test("a scout's proven remark wants an answer, and then still a sign-off", async () => {
    const s = await running(proving({ severity: "medium" }), { vendors, config: { sensitivePaths: [] } });
    const pr = await s.open(broken, byClaude);
    expect([verdict(pr), s.steps()]).toEqual(["blocked", ["prove"]]);
    pr.reply(pr.threads[0], "alice", "The first entry is a heading.");
    await s.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });

  test("where no test can run, nothing is spent, and the summary says how to get advice", async () => {
    const s = await running(proving(), { vendors, config: { commands: {} } });
    const pr = await s.open(broken, byClaude);
    expect([s.models.calls, pr.summary()]).toEqual([[], expect.stringContaining("`/converge review` gives advice")]);
  });
});
