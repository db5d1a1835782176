import type { Check } from "../core/snapshot.js";

// Which of a commit's many attempts at a check is the one that counts.

export const sourceOf = ({ appId, run }: Check): string => JSON.stringify([appId, run?.workflowId, run?.event]);

export const hasFailed = ({ state }: Check): boolean => state === "failed" || state === "cancelled";

const isSkipped = ({ state }: Check) => state === "skipped";

function groupBy(checks: Check[], keyOf: (check: Check) => unknown): Map<unknown, Check[]> {
  const groups = new Map<unknown, Check[]>();
  for (const check of checks) {
    const group = groups.get(keyOf(check)) ?? [];
    group.push(check);
    groups.set(keyOf(check), group);
  }
  return groups;
}

/** `checks` are those of one app, workflow and event, oldest first. */
function countedOfSource(checks: Check[]): Check[] {
  const runs = checks.filter(({ kind }) => kind === "run");
  const jobs = checks.filter(({ kind }) => kind !== "run");
  const byRun = groupBy(jobs, ({ run }) => run?.id);
  const jobsOf = (run: Check) => byRun.get(run.run?.id) ?? [];
  const skipsJobs = (run: Check) => run.state !== "running" && [run, ...jobsOf(run)].some(isSkipped);

  /** A cancelled job says nothing once its run has been done again, in place or by a later run. */
  function isRedone(job: Check, skips: Check[]): boolean {
    const cancelled = jobsOf(job).filter(({ state }) => state === "cancelled");
    const ranAgain = (other: Check) =>
      other.id > job.id &&
      other.state !== "cancelled" &&
      !isSkipped(other) &&
      cancelled.some(({ name }) => name === other.name);
    return skips.some(({ run }) => run && run.id === job.run?.id) || (!!job.run && jobs.some(ranAgain));
  }

  /** A skip is no result, so the last real one counts. A later run that leaves a job out with no skip has dropped it. */
  function countedOf(attempts: Check[]): Check[] {
    const last = attempts.at(-1);
    const real = attempts.findLast((attempt) => !isSkipped(attempt));
    const job = real ?? last;
    if (!job || !last) return [];
    const laterRuns = runs.filter(({ id }) => id > (last.run?.id ?? Infinity));
    if (!laterRuns.every(skipsJobs)) return [];
    const skips = attempts.filter(({ id }) => id > job.id);
    const isOvertaken = skips.length + laterRuns.length > 0;
    return job.state === "cancelled" && isOvertaken && isRedone(job, skips) ? skips.slice(-1) : [job];
  }
  const current = [...groupBy(jobs, ({ kind, name }) => `${kind} ${name}`).values()].flatMap(countedOf);

  // A finished run counts only if it has no jobs, or failed while none of its jobs did. Otherwise its jobs say it all.
  const didNothing = (run: Check) =>
    isSkipped(run) || (skipsJobs(run) && !hasFailed(run) && jobsOf(run).every(isSkipped));
  const run = runs.findLast((each) => !didNothing(each)) ?? runs.at(-1);
  if (!run) return current;
  const isDone = run.state === "passed" || isSkipped(run);
  const own = current.filter((job) => job.run?.id === run.id);
  const tellsMore = hasFailed(run) ? !own.some(hasFailed) : !isDone || jobsOf(run).length === 0;
  return tellsMore ? [...current, run] : current;
}

export function countedAttempts(checks: Check[]): Check[] {
  const oldestFirst = checks.toSorted((a, b) => a.id - b.id);
  return [...groupBy(oldestFirst, sourceOf).values()].flatMap(countedOfSource);
}
