import { statusContext, type BranchRules, type Check } from "../core/snapshot.js";
import type { PullCase } from "./case.js";

type Facts = Pick<PullCase, "snapshot" | "config" | "ownJob">;

const ownWorkflows = ["converge", "converge relay", "converge sweep"];
const ownNames = ["converge", statusContext];

export const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase();

export const requiresGate = (rules: BranchRules): boolean =>
  rules.checks.some(({ name }) => sameName(name, statusContext));

/** A job can be shown under any name, so ours is also known by elimination. */
function ownJobNames({ snapshot, ownJob }: Facts): string[] {
  if (!ownJob) return [];
  const inWorkflow = snapshot.checks.filter((check) => check.run?.workflow === ownJob.workflow);
  const alone = inWorkflow
    .filter((check) => check.kind === "run")
    .flatMap((run) => {
      const jobs = inWorkflow.filter((check) => check.kind === "job" && check.run?.id === run.id);
      if (run.id === ownJob.runId) return [jobs.filter((job) => job.state === "running")];
      return run.state === "running" ? [] : [jobs];
    });
  return [ownJob.job, ...alone.flatMap((jobs) => (jobs.length === 1 ? jobs.map((job) => job.name) : []))];
}

function ownTest(facts: Facts): (check: Check) => boolean {
  const jobNames = ownJobNames(facts);
  return (check) =>
    ownNames.includes(check.name.toLowerCase()) ||
    ownWorkflows.includes(check.run?.workflow.toLowerCase() ?? "") ||
    (!!check.run &&
      check.run.workflow === facts.ownJob?.workflow &&
      (check.kind === "run" || jobNames.includes(check.name)));
}

function newest(checks: Check[], keyOf: (check: Check) => unknown[]): Check[] {
  const oldestFirst = checks.toSorted((a, b) => a.id - b.id);
  return [...new Map(oldestFirst.map((check) => [JSON.stringify(keyOf(check)), check])).values()];
}

/** The newest attempt of each check that is not Converge's own. */
export function currentChecks(facts: Facts): Check[] {
  const isOwn = ownTest(facts);
  const checks = facts.snapshot.checks.filter((check) => !isOwn(check));
  const source = ({ run }: Check) => [run?.workflowId, run?.event];
  const attempts = newest(checks, (check) => [check.kind, check.appId, ...source(check), check.name]);

  // A cancelled run can leave jobs that its successor does not have, such as an unexpanded matrix.
  const runs = attempts.filter((check) => check.kind === "run");
  const isSuperseded = ({ run }: Check) =>
    runs.some(
      (later) =>
        later.run?.workflowId === run?.workflowId && later.run?.event === run?.event && later.id > (run?.id ?? 0),
    );
  // A finished run speaks through its jobs, unless it never got any, or failed before the rest had started.
  function tellsMore(run: Check): boolean {
    const jobs = attempts.filter((check) => check.kind === "job" && check.run?.id === run.id);
    if (run.state === "failed") return jobs.every(({ state }) => state === "passed");
    return run.state !== "passed" || jobs.length === 0;
  }
  return attempts.filter((check) => (check.kind === "run" ? tellsMore(check) : !isSuperseded(check)));
}

export const isIgnored = ({ config }: Facts, check: Check): boolean =>
  config.checks.ignore.some((name) => sameName(name, check.name) || sameName(name, check.run?.workflow ?? ""));

export interface Counted {
  checks: Check[];
  /** Required checks that have not reported. */
  missing: string[];
  /** Whether the branch or the config names the checks that count. */
  named: boolean;
}

export function countedChecks(facts: Facts): Counted {
  const { snapshot, config } = facts;
  const current = currentChecks(facts);
  const own = [
    statusContext,
    ...snapshot.checks
      .filter(ownTest(facts))
      .filter(({ kind }) => kind === "job")
      .map(({ name }) => name),
  ];
  const reported = current.filter((check) => check.kind !== "run");
  const required = [...snapshot.rules.checks, ...config.checks.required.map((name) => ({ name, appId: undefined }))];
  const meets = (check: Check, rule: (typeof required)[number]) =>
    sameName(check.name, rule.name) && (!rule.appId || !check.appId || rule.appId === check.appId);

  const checks = reported.filter((check) => check.required || required.some((rule) => meets(check, rule)));
  const missing = required
    .filter((rule) => !reported.some((check) => meets(check, rule)) && !own.some((name) => sameName(name, rule.name)))
    .map((rule) => rule.name);
  return checks.length + missing.length > 0
    ? { checks, missing: [...new Set(missing)], named: true }
    : { checks: current.filter((check) => !isIgnored(facts, check)), missing: [], named: false };
}
