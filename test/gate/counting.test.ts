import { countedChecks, requiresGate } from "../../src/gate/counting.js";
import { appCheck, commitStatus, input, job, workflowRun } from "./input.js";

const namesOf = (checks) => checks.map(({ name }) => name);

describe("where no check is required", () => {
  const ignore = (name) => ({ config: { checks: { ignore: [name] } } });
  const expecting = (bot) => ({ config: { bots: { expected: [bot] } } });
  const failed = (options) => job("other", "failed", { workflow: "Other", ...options });
  const statusBy = (by) => commitStatus("other", "failed", { by });

  test.each([
    ["a push's workflow counts", failed({ event: "push" }), true],
    ["a merge queue's workflow counts", failed({ event: "merge_group" }), true],
    ["another app's check counts", appCheck("other", "failed"), true],
    ["a commit status counts", statusBy("jenkins"), true],
    ["a nightly does not", failed({ event: "schedule" }), false],
    [
      "a review's run that awaits approval does not",
      workflowRun("awaiting-approval", { event: "pull_request_review" }),
      false,
    ],
    ["a review bot's workflow does not", failed({ workflow: "Claude Code Review" }), false],
    ["Copilot's own run does not", failed({ workflow: "Copilot", event: "dynamic" }), false],
    ["a known review bot's status does not", statusBy("coderabbitai[bot]"), false],
    ["an expected bot's status does not", statusBy("reviewer[bot]"), false, expecting("reviewer")],
    [
      "a workflow's status counts, though its account is expected",
      statusBy("github-actions[bot]"),
      true,
      expecting("github-actions"),
    ],
    ["a check that is ignored by name, in any case, does not", appCheck("other", "failed"), false, ignore("OTHER")],
    ["a job of an ignored workflow does not", failed({ workflow: "Docs" }), false, ignore("Docs")],
    ["a job in Converge's workflow does not", failed({ workflow: "Converge" }), false],
    ["Converge's status does not", commitStatus("converge/gate", "running"), false],
  ])("%s", (_, check, counts, more = {}) => {
    const counted = countedChecks(input({ checks: [job("test"), check], ...more }));
    expect(namesOf(counted.checks)).toEqual(counts ? ["test", "other"] : ["test"]);
    expect(counted).toMatchObject({ missing: [], named: false });
  });
});

describe("where checks are required", () => {
  const byBranch = (name, appId) => ({ rules: { checks: [{ name, appId }, { name: "converge/gate" }] } });
  const byConfig = (name, ignore = []) => ({ config: { checks: { required: [name], ignore } } });
  const optional = job("optional", "failed");

  test.each([
    ["only those of the branch count, in any case", byBranch("TEST"), [job("test"), optional], ["test"], []],
    ["only those of the config count", byConfig("test"), [job("test"), optional], ["test"], []],
    [
      "one that GitHub marks as required counts",
      {},
      [job("test", "passed", { required: true }), optional],
      ["test"],
      [],
    ],
    ["one that has not reported is missing", byBranch("build"), [job("test")], [], ["build"]],
    ["it is missing once, though both require it", { ...byBranch("build"), ...byConfig("build") }, [], [], ["build"]],
    ["its name from the wrong app does not do", byBranch("build", 2), [job("build")], [], ["build"]],
    ["its name from the right app does", byBranch("build", 2), [appCheck("build")], ["build"], []],
    ["a workflow of its name does not do", byBranch("CI"), [workflowRun("passed")], [], ["CI"]],
    ["a required nightly counts", byConfig("fuzz"), [job("fuzz", "failed", { event: "schedule" })], ["fuzz"], []],
    ["a required check cannot be ignored", byConfig("test", ["test"]), [job("test")], ["test"], []],
    [
      "a failed job counts where it may be why one was skipped",
      byBranch("test"),
      [optional, job("test", "skipped")],
      ["optional", "test"],
      [],
    ],
    ["not if it is ignored", byConfig("test", ["optional"]), [optional, job("test", "skipped")], ["test"], []],
    [
      "not from another workflow",
      byBranch("test"),
      [optional, job("test", "skipped", { workflow: "Tests" })],
      ["test"],
      [],
    ],
    [
      "not once the skipped job has run",
      byBranch("test"),
      [job("test", "skipped"), job("test", "passed", { run: 2 }), job("optional", "failed", { run: 2 })],
      ["test"],
      [],
    ],
  ])("%s", (_, rules, checks, counting, missing) => {
    const counted = countedChecks(input({ ...rules, checks }));
    expect({ ...counted, checks: namesOf(counted.checks) }).toEqual({ checks: counting, missing, named: true });
  });
});

describe("as the Action, in a workflow of any name", () => {
  const ownJob = { workflow: "CI", job: "gate", runId: 1 };
  test.each([
    [
      "its own job does not count, and the others do",
      { checks: [job("gate", "running"), job("test", "running")] },
      ["test"],
    ],
    [
      "under another name, it is the only job that is running",
      { checks: [job("Merge gate", "running"), job("test")] },
      ["test"],
    ],
    [
      "a job of its name in another workflow counts",
      { checks: [job("gate", "failed", { workflow: "Other" })] },
      ["gate"],
    ],
    [
      "it does not wait for itself where it is required",
      { checks: [job("gate", "running")], rules: { checks: [{ name: "gate" }] } },
      [],
    ],
  ])("%s", (_, given, counting) => {
    const { checks, missing } = countedChecks(input({ ...given, ownJob }));
    expect([namesOf(checks), missing]).toEqual([counting, []]);
  });
});

test.each([
  ["Converge/Gate", true],
  ["converge", false],
])("a branch that requires %s requires the gate: %s", (name, expected) => {
  expect(requiresGate({ checks: [{ name }] })).toBe(expected);
});
