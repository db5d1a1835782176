import { countedAttempts } from "../../src/gate/attempts.js";
import { appCheck, commitStatus, input, job, workflowRun } from "./input.js";

const again = { run: 2 };

// A whole run is listed under its workflow's name, "CI".
test.each([
  ["a re-run replaces a failure", [job("a", "failed"), job("a")], ["a passed"]],
  ["a re-run replaces a success", [job("a"), job("a", "running")], ["a running", "CI running"]],
  ["a later status replaces an earlier one", [commitStatus("a", "failed"), commitStatus("a")], ["a passed"]],

  [
    "one name in two workflows is two checks",
    [job("a", "failed"), job("a", "passed", { workflow: "Other" })],
    ["a failed", "a passed"],
  ],
  ["one name on two events is two checks", [job("a", "failed", { event: "push" }), job("a")], ["a failed", "a passed"]],
  [
    "one name from two apps is two checks",
    [appCheck("a", "failed"), appCheck("a", "passed", { appId: 3 })],
    ["a failed", "a passed"],
  ],
  [
    "two workflow files with one name do not hide each other",
    [job("a", "failed"), job("b", "passed", { ...again, file: "other.yml" })],
    ["a failed", "b passed"],
  ],

  [
    "a job that a later run leaves out is dropped",
    [job("a (${{ os }})", "cancelled"), job("a (linux)", "passed", again)],
    ["a (linux) passed"],
  ],
  ["a failure counts when a later run skips the job", [job("a", "failed"), job("a", "skipped", again)], ["a failed"]],
  [
    "a failure in a matrix counts when a later run skips it unexpanded",
    [job("a (linux)", "failed"), job("a", "skipped", again)],
    ["a (linux) failed", "a skipped"],
  ],
  [
    "a failure counts when a later run is skipped whole",
    [job("a", "failed"), workflowRun("skipped", again)],
    ["a failed"],
  ],
  [
    "a failure to start counts when a later run is skipped",
    [workflowRun("failed"), job("a", "skipped", again)],
    ["a skipped", "CI failed"],
  ],
  [
    "a running job is awaited though a later run skips it",
    [job("a", "running"), job("a", "skipped", again)],
    ["a running", "CI running"],
  ],
  [
    "a real run after the skip replaces the failure",
    [job("a", "failed"), job("a", "skipped", again), job("a", "passed", { run: 3 })],
    ["a passed"],
  ],
  [
    "a job that a label's run cancelled and then skipped has not passed",
    [job("a", "cancelled"), job("label", "passed", again), job("a", "skipped", again)],
    ["a cancelled", "label passed"],
  ],
  [
    "a cancelled run that was done again is forgotten",
    [job("a", "cancelled"), job("deploy", "cancelled"), job("a", "passed", again), job("deploy", "skipped", again)],
    ["a passed", "deploy skipped"],
  ],
  [
    "so is one that was done again in place",
    [job("deploy", "cancelled"), job("deploy", "skipped")],
    ["deploy skipped"],
  ],

  [
    "a run whose later jobs have not started is running",
    [job("a"), workflowRun("running")],
    ["a passed", "CI running"],
  ],
  [
    "a run that was cancelled between its jobs counts",
    [job("a"), workflowRun("cancelled")],
    ["a passed", "CI cancelled"],
  ],
  ["a run that failed to start counts", [workflowRun("failed")], ["CI failed"]],
  ["a failed run is not listed beside its failed job", [job("a", "failed")], ["a failed"]],
])("%s", (_, given, expected) => {
  const { checks } = input({ checks: given }).snapshot;
  for (const order of [checks, checks.toReversed()]) {
    const results = countedAttempts(order).map(({ name, state }) => `${name} ${state}`);
    expect(results.sort()).toEqual(expected.toSorted());
  }
});
