import type { Ruling } from "../core/report.js";
import type { Check } from "../core/snapshot.js";
import { code, listSome, plural } from "../report/text.js";
import type { PullCase } from "./case.js";
import { countedChecks, currentChecks } from "./counting.js";

type Facts = Omit<PullCase, "assessment" | "panel">;

const names = (checks: Check[]) => listSome([...new Set(checks.map((check) => code(check.name)))].sort());

const noCi: Ruling = { state: "pass", reason: "No CI ran on this head, which raises the risk." };

export const hasNoCi = (facts: Facts): boolean => checks(facts) === noCi;

export const failedChecks = (facts: Facts): Check[] =>
  countedChecks(facts).checks.filter(({ state }) => state === "failed");

export function checks(facts: Facts): Ruling {
  const { config, now } = facts;
  const { checks: counted, missing, named } = countedChecks(facts);
  const failed = failedChecks(facts);
  if (failed.length > 0) {
    return { state: "fail", reason: `${names(failed)} did not pass.`, cure: "Fix the failed check, or re-run it." };
  }

  // A run that awaits approval has no jobs yet, so it may be why a required check is missing.
  const unapproved = (missing.length > 0 ? currentChecks(facts) : counted).filter(
    ({ state }) => state === "awaiting-approval",
  );
  if (unapproved.length > 0) {
    return { state: "needs-human", reason: `${names(unapproved)} awaits approval to run.`, remedy: "run-ci" };
  }

  // The reason names no running check: it would change, and cost a write, as each one ends.
  const running = counted.filter(({ state }) => state === "running");
  const waitFor = (reason: string, overdue: string): Ruling => ({
    state: "pending",
    reason,
    lookAgainAt: now + 300_000,
    deadline: {
      minutes: config.checks.deadlineMinutes,
      then: {
        state: "needs-human",
        reason: `${overdue} in ${config.checks.deadlineMinutes} minutes.`,
        remedy: "run-ci",
      },
    },
  });
  if (running.length > 0) return waitFor("Waiting for checks.", `${names(running)} did not finish`);
  if (missing.length > 0) {
    const awaited = listSome(missing.map(code));
    return waitFor(`Waiting for the required ${awaited} to report.`, `The required ${awaited} did not report`);
  }

  if (counted.length === 0) return silence(facts);
  const firstStart = Math.min(...counted.map((check) => check.startedAt ?? Infinity));
  const passed: Ruling = {
    state: "pass",
    reason: `${plural(counted.length, named ? "required check" : "check")} passed.`,
  };
  return named ? passed : afterGrace(facts, firstStart, passed);
}

function silence(facts: Facts): Ruling {
  const { snapshot, ledger, ownJob, now } = facts;
  if (currentChecks(facts).length > 0) return noCi;
  const seenAt = ledger.heads.findLast((head) => head.sha === snapshot.head)?.at ?? now;
  if (ledger.heads.findLast((head) => head.sha !== snapshot.head)?.hadCi) {
    const reason = "CI ran on an earlier head but not on this one.";
    return afterGrace(facts, seenAt, { state: "needs-human", reason, remedy: "run-ci" });
  }
  // Workflows register together, so once the Action runs, the others would be there.
  const isExpected = snapshot.ciSigns.otherApps || (snapshot.ciSigns.workflows && !ownJob);
  return isExpected ? afterGrace(facts, seenAt, noCi) : noCi;
}

/** A start that lies far ahead is another system's wrong clock, and no reason to wait. */
function afterGrace({ config, now }: Facts, start: number, ruling: Ruling): Ruling {
  const grace = config.checks.graceSeconds * 1000;
  const isWithin = grace > 0 && now < start + grace && start < now + 60_000;
  return isWithin ? { state: "pending", reason: "Waiting for checks.", lookAgainAt: start + grace } : ruling;
}
