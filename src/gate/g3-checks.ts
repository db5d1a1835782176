import { commandTrailer } from "../core/diff-summary.js";
import { fail, needsHuman, type GateResult } from "../core/report.js";
import type { Check } from "../core/snapshot.js";
import { code } from "../text/escape.js";
import { listSome, plural } from "../text/words.js";
import { hasFailed } from "./attempts.js";
import { ciChecks, countedChecks, isTestWorkflow, sameName } from "./counting.js";
import type { PullInput, UnscannedInput } from "./input.js";
import { signOffsOf } from "./rights.js";

const listed = (names: string[]) => [...new Set(names.map(code))].sort();

const names = (checks: Check[]) => listSome(listed(checks.map(({ name }) => name)));

/**
 * Names all that counts, finished or not, and a workflow in place of its jobs. Naming only what is still running
 * would change the text, and cost a write, as each check ends.
 */
function describeWait(input: UnscannedInput): string {
  const { checks, missing, named } = countedChecks(input);
  const all = listed([...checks.map(({ name, run }) => (named ? name : (run?.workflow ?? name))), ...missing]);
  if (all.length === 0) return "Expecting CI to start.";
  return `Expecting the results of ${all.slice(0, 3).join(", ")}${all.length > 3 ? " and others" : ""}.`;
}

const skipsCi =
  /\[((skip|no) (ci|actions|azp|travis)|(ci|actions|azp|travis) skip)\]|\*{3}NO_CI\*{3}|^skip-checks: ?true/im;

const noCi: GateResult = { state: "pass", reason: "No CI ran on the latest commit, so the change counts as riskier." };

export function hasNoCi(input: UnscannedInput): boolean {
  const { checks, missing } = countedChecks(input);
  return checks.length + missing.length === 0 && unlessCiMayStart(input, noCi) === noCi;
}

export const failedChecks = (input: UnscannedInput): Check[] => countedChecks(input).checks.filter(hasFailed);

export function checks(input: PullInput): GateResult {
  const { checks: counted, missing, named } = countedChecks(input);
  const failed = counted.filter(hasFailed);
  if (failed.length > 0) {
    const reason = `The ${new Set(failed.map(({ name }) => name)).size === 1 ? "check" : "checks"} ${names(failed)} did not pass.`;
    return fail(reason, "Fix the failed check, or re-run it.");
  }

  // A run that awaits approval has no jobs yet, so it may be why a required check is missing.
  const unapproved = (missing.length > 0 ? ciChecks(input) : counted).filter(
    ({ state }) => state === "awaiting-approval",
  );
  if (unapproved.length > 0) return needsHuman(`${names(unapproved)} needs a maintainer's approval to run.`, "run-ci");

  const running = counted.filter(({ state }) => state === "running");
  if (running.length + missing.length > 0) return waitFor(input, running, missing);

  const absence = named ? undefined : whyCiIsMissing(input);
  if (absence) return afterGrace(input, seenAt(input), waivable(input, absence));
  if (counted.length === 0) return unlessCiMayStart(input, noCi);

  const skipped = counted.filter(({ state }) => state === "skipped");
  const ran = counted.length - skipped.length;
  const sentences = [
    ran > 0 && `${plural(ran, named ? "required check" : "check")} passed.`,
    skipped.length > 0 && `Skipped: ${names(skipped)}.`,
  ];
  const passed: GateResult = { state: "pass", reason: sentences.filter(Boolean).join(" ") };
  return named ? passed : afterGrace(input, Math.min(...counted.map((check) => check.startedAt ?? Infinity)), passed);
}

function waitFor(input: PullInput, running: Check[], missing: string[]): GateResult {
  const { config, snapshot, ledger, now } = input;
  const minutes = config.checks.deadlineMinutes;
  const awaited = listSome(missing.map(code));
  const what = running.length > 0 ? `${names(running)} did not finish` : `The required check ${awaited} did not report`;
  const overdue = `${what} in ${minutes} minutes.`;

  // A maintainer can re-run a workflow but not another service, and GitHub insists on what the branch requires.
  const isByBranch = (name: string) => snapshot.rules.checks.some((rule) => sameName(rule.name, name));
  const canWaive = !running.some(({ run, required }) => run ?? required) && !missing.some(isByBranch);
  // An approval given while CI was still expected does not say that it can be done without.
  const dueAt = (ledger.current.waits.G3 ?? now) + minutes * 60_000;
  return {
    state: "pending",
    reason: running.length > 0 ? describeWait(input) : `Expecting the required check ${awaited} to report.`,
    refreshAt: now + 300_000,
    deadline: { minutes, then: canWaive ? waivable(input, overdue, dueAt) : needsHuman(overdue, "run-ci") },
  };
}

/** A sign-off of an earlier head does not count: CI may have failed there. */
function waivable(input: PullInput, reason: string, since = -Infinity): GateResult {
  const signOff = signOffsOf(input).find(({ onHead, at }) => onHead && at >= since);
  return signOff
    ? { state: "pass", reason: `${reason} ${code(signOff.by)} signed off.` }
    : needsHuman(reason, "waive-ci");
}

function whyCiIsMissing(input: PullInput): string | undefined {
  const { snapshot, ledger, diffSummary } = input;
  const { workflows, otherApps } = snapshot.ciSigns;
  const ran = ciChecks(input);
  const { hadCi, ciFailed } = ledger.heads.findLast((head) => head.sha !== snapshot.head) ?? {};
  // The marker stops these two events only, so a labeller or a licence bot still reports.
  const isTested = workflows ? ran.some(isTestWorkflow) : ran.length > 0;
  if (skipsCi.test(snapshot.headMessage) && !diffSummary.docsOnly && (workflows || otherApps || hadCi) && !isTested) {
    return "The latest commit's message skips CI.";
  }
  const isSilent = ciFailed ? !ran.some(isTestWorkflow) : hadCi && ran.length === 0;
  return isSilent ? "CI ran on an earlier commit, but not on the latest." : undefined;
}

const seenAt = ({ snapshot, ledger, now }: UnscannedInput) =>
  ledger.heads.findLast((head) => head.sha === snapshot.head)?.at ?? now;

function unlessCiMayStart(input: UnscannedInput, result: GateResult): GateResult {
  const { snapshot, ownJob } = input;
  // Workflows register together, so once the Action runs, the others would be there. Not so for a commit that it has just made.
  const haveRegistered = ownJob && !snapshot.headMessage.includes(`\n${commandTrailer}: `);
  const isExpected = snapshot.ciSigns.otherApps || (snapshot.ciSigns.workflows && !haveRegistered);
  return isExpected && ciChecks(input).length === 0 ? afterGrace(input, seenAt(input), result) : result;
}

/** A start that lies far ahead is another system's wrong clock, and no reason to wait. */
function afterGrace(input: UnscannedInput, start: number, result: GateResult): GateResult {
  const grace = input.config.checks.graceSeconds * 1000;
  const isWithin = grace > 0 && input.now < start + grace && start < input.now + 60_000;
  return isWithin ? { state: "pending", reason: describeWait(input), refreshAt: start + grace } : result;
}
