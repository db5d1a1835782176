import { checks, hasNoCi } from "../../src/gate/g3-checks.js";
import {
  ago,
  commitStatus,
  fail,
  head,
  input,
  job,
  minutes,
  needs,
  now,
  pass,
  pending,
  pendingUntil,
  review,
  signOff,
  workflowRun,
} from "./input.js";

const check = (_, given, expected) => expect(checks(input(given))).toMatchObject(expected);
const requires = (name) => ({ rules: { checks: [{ name }] } });
const labeller = job("label", "passed", { workflow: "Labels", event: "pull_request_target" });
const signed = { reviews: [review("bob")] };

describe("results", () => {
  const unapproved = workflowRun("awaiting-approval");
  test.each([
    ["passed and skipped checks pass", { checks: [job("a"), job("b", "skipped")] }, pass],
    ["a failed check fails", { checks: [job("a"), job("b", "failed")] }, fail],
    ["a cancelled check fails", { checks: [job("a", "cancelled")] }, fail],
    ["a failed commit status fails", { checks: [commitStatus("ci", "failed")] }, fail],
    ["a failure does not wait for the rest", { checks: [job("a", "running"), job("b", "failed")] }, fail],
    ["a sign-off does not clear a failure", { checks: [job("a", "failed")], ...signed }, fail],
    ["a running check waits", { checks: [job("a", "running")] }, { ...pending, refreshAt: now + minutes(5) }],
    ["a required check that has not reported waits", requires("build"), pending],
    ["a run that awaits approval needs a person", { checks: [unapproved] }, needs("run-ci")],
    ["also where it hides a required check", { checks: [unapproved], ...requires("build") }, needs("run-ci")],
  ])("%s", check);
});

describe("at the deadline", () => {
  const outside = { checks: [commitStatus("ci", "running")] };
  const signedAt = (at) => ({ ledger: { current: { waits: { G3: ago(130) } }, signOffs: [signOff({ at })] } });
  test.each([
    ["a workflow must be run again", { checks: [job("a", "running")], ...signedAt(now) }, needs("run-ci")],
    ["a check that the branch requires must report", { ...requires("build"), ...signedAt(now) }, needs("run-ci")],
    [
      "a status that it requires must end",
      { checks: [commitStatus("ci", "running", { required: true })] },
      needs("run-ci"),
    ],
    [
      "a check that only the config requires can be waived",
      { config: { checks: { required: ["e2e"] } } },
      needs("waive-ci"),
    ],
    ["another service's status can be waived", outside, needs("waive-ci")],
    ["a sign-off from the deadline on waives it", { ...outside, ...signedAt(ago(10)) }, pass],
    ["an earlier sign-off does not", { ...outside, ...signedAt(ago(11)) }, needs("waive-ci")],
  ])("%s", (name, given, then) => check(name, given, pendingUntil(120, then)));

  test("the config sets how long that is", () => {
    const config = { checks: { deadlineMinutes: 7 } };
    expect(checks(input({ ...outside, config })).deadline.minutes).toBe(7);
  });
});

describe("the grace period for other checks to register", () => {
  const started = (startedAt) => ({ checks: [job("test", "passed", { startedAt })] });
  const silent = (ciSigns, at = now) => ({ checks: [], ciSigns, ledger: { heads: [head({ at })] } });
  const ownJob = { workflow: "Gate", job: "gate", runId: 9 };
  test.each([
    ["it runs from the first check's start", started(now - 5000), { ...pending, refreshAt: now + 15_000 }],
    ["it ends after 20 seconds", started(now - 20_000), pass],
    ["the config can turn it off", { ...started(now), config: { checks: { graceSeconds: 0 } } }, pass],
    ["required checks need none", { ...started(now), ...requires("test") }, pass],
    ["a start far in the future is a wrong clock", started(now + minutes(10)), pass],
    ["a head with no check waits where there are workflows", silent({ workflows: true }), pending],
    ["it passes once the period is over", silent({ workflows: true }, ago(1)), pass],
    ["it does not wait where there is no sign of CI", silent({}), pass],
    ["the Action does not wait for other workflows", { ...silent({ workflows: true }), ownJob }, pass],
    [
      "but it does after its own commit",
      { ...silent({ workflows: true }), ownJob, headMessage: "Fix\n\nConverge-Command: 1" },
      pending,
    ],
    ["the Action does wait for other apps", { ...silent({ otherApps: true }), ownJob }, pending],
  ])("%s", check);

  test.each([
    ["a head has no CI once the period is over", silent({ workflows: true }, ago(1)), true],
    ["that is not known before", silent({ workflows: true }), false],
    ["a head with a check has CI", {}, false],
    ["so has one that awaits a required check", { checks: [], ...requires("build") }, false],
  ])("%s", (_, given, expected) => expect(hasNoCi(input(given))).toBe(expected));
});

describe("a commit message that skips CI", () => {
  const skipping = { headMessage: "Rename [skip ci]", ciSigns: { workflows: true }, checks: [labeller] };
  test.each([
    ["needs a person, though a labeller ran", {}, needs("waive-ci")],
    ["is known in the body, in any case", { headMessage: "Rename\n\n[CI SKIP]" }, needs("waive-ci")],
    ["is known as a trailer", { headMessage: "Rename\n\n\nskip-checks: true" }, needs("waive-ci")],
    ["is not mere talk of it", { headMessage: "Do not skip CI" }, pass],
    ["passes with a sign-off", signed, pass],
    ["passes on docs", { diff: { docsOnly: true } }, pass],
    ["passes where the tests ran anyway", { checks: [job("test")] }, pass],
    ["passes where there is no CI to skip", { ciSigns: {}, checks: [] }, pass],
  ])("%s", (name, given, expected) => check(name, { ...skipping, ...given }, expected));
});

describe("CI that ran on an earlier head", () => {
  const after = (earlier, at = ago(60)) => ({
    checks: [],
    ledger: { heads: [head({ sha: "old", hadCi: true, ...earlier }), head({ at })] },
  });
  const failed = after({ ciFailed: true });
  test.each([
    ["needs a person when it falls silent", after(), needs("waive-ci")],
    ["has the grace period to start", after({}, now), pending],
    ["is waived by a sign-off of this head", { ...after(), ...signed }, pass],
    [
      "is not waived by one of that head",
      { ...after(), reviews: [review("bob", "APPROVED", { commit: "old" })] },
      needs("waive-ci"),
    ],
    ["is replaced by any check, if it passed", { ...after(), checks: [labeller] }, pass],
    ["is not replaced by a labeller, if it failed", { ...failed, checks: [labeller] }, needs("waive-ci")],
    ["is replaced by tests that pass", { ...failed, checks: [job("test")] }, pass],
  ])("%s", check);
});
