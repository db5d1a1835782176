import { isRetryable, rateLimitWait, Retryable } from "../github/errors.js";
import { WriteLimit } from "../github/pacing.js";
import type { DepsFactory } from "./deps.js";
import { priorityOf, repoOf, type JobReason, type JobSubject } from "./jobs.js";
import { problemOf } from "./log.js";
import { pollApp, pollInstallation } from "./poll.js";
import type { JobRun } from "./queue/types.js";
import { runHead, runPull } from "./run-pull.js";
import type { JobContext, RunServices } from "./services.js";
import { sweepApp, sweepInstallation, sweepRepository } from "./sweep.js";

/** About an hour of retries. After that it is left to the sweep. */
const mostFailures = 20;
const backoff = (failures: number) => Math.min(1000 * 2 ** failures, 5 * 60_000) * (1 + Math.random() / 4);

const ended = new Retryable("The run has ended.");

const installationOf = (subject: JobSubject) => (subject.kind === "app" ? 0 : subject.installation);

/** `shutdown` is aborted when the process can wait no longer. */
export function openJobRunner(
  services: RunServices,
  depsFor: DepsFactory,
  shutdown: AbortSignal,
): (run: JobRun) => Promise<void> {
  const { queue, installations, metrics } = services;

  async function perform(subject: JobSubject, reasons: JobReason[], context: JobContext): Promise<string> {
    context.signal.throwIfAborted();
    const installation = installationOf(subject);
    if (subject.kind === "app" || subject.kind === "installation" || subject.kind === "poll") {
      const caller = { signal: context.signal, priority: () => "event" as const };
      const { client } = await installations.github({ installation, owner: "", repo: "" }, caller);
      if (subject.kind === "app") return sweepApp(client, services);
      if (subject.kind === "installation") return sweepInstallation(subject, client, services);
      return installation ? pollInstallation(installation, client, context.log, services) : pollApp(client, services);
    }
    const deps = await depsFor(repoOf(subject), context);
    if (subject.kind === "repository") return sweepRepository(subject, priorityOf(reasons), deps, services);
    return subject.kind === "head"
      ? runHead(subject, reasons, deps, services)
      : runPull(subject, reasons, deps, services);
  }

  /** The later look is a full one, so of the reasons only the merge-queue commits need keeping. */
  async function postpone(subject: JobSubject, reasons: JobReason[], time: number, more: JobReason): Promise<string> {
    const [head, priority] = [reasons.findLast((reason) => reason.head)?.head, priorityOf(reasons)];
    for (const queued of new Set(reasons.map((reason) => reason.queued))) {
      await queue.addAt({ subject, reason: { head, queued, priority, ...more } }, time);
    }
    return "postponed";
  }

  async function attempt(subject: JobSubject, reasons: JobReason[], context: JobContext): Promise<string> {
    const installation = installationOf(subject);
    const failures = Math.min(...reasons.map((reason) => reason.failures ?? 0));
    const { priority } = context;
    try {
      const readyAt =
        (await installations.pausedUntil(installation)) ??
        (priority && subject.kind === "pull" && (await installations.readyAt(installation, priority)));
      if (!readyAt) return await perform(subject, reasons, context);
      return await postpone(subject, reasons, readyAt + backoff(0), { failures });
    } catch (error) {
      const time = Date.now() + (rateLimitWait(error) ?? 0) + backoff(failures);
      if (error instanceof WriteLimit) {
        context.log.warn(problemOf(error), "A run waits for room to write.");
        return postpone(subject, reasons, time, { failures, priority: priority ?? "backlog" });
      }
      if (!isRetryable(error) || failures >= mostFailures) {
        context.log.error(problemOf(error), "A run failed.");
        return "failed";
      }
      context.log.warn(problemOf(error), "A run will be tried again.");
      await installations.obeyRateLimit(installation, error);
      return postpone(subject, reasons, time, { failures: failures + 1 });
    }
  }

  return async (run) => {
    const { subject } = run;
    const end = await installations.context(installationOf(subject));
    const stop = stopOn(shutdown, run.lost);
    try {
      await services.bursts.waitForQuiet();
      const reasons = await run.takeReasons();
      if (reasons.length === 0) return;
      const log = services.log.child(subject);
      const began = performance.now();
      const result = await attempt(subject, reasons, { log, signal: stop.signal, priority: priorityOf(reasons), end });
      const ms = Math.round(performance.now() - began);
      metrics.seconds.observe({ kind: subject.kind }, ms / 1000);
      metrics.runs.inc({ kind: subject.kind, result });
      log[subject.kind === "pull" && result !== "skipped" ? "info" : "debug"]({ result, ms }, "A run ended.");
    } finally {
      stop.release();
      end();
    }
  };
}

/** `AbortSignal.any` would leave a trace of every run on the signal that lives as long as the process. */
function stopOn(...sources: (AbortSignal | undefined)[]): { signal: AbortSignal; release(): void } {
  const stop = new AbortController();
  function follow(): void {
    for (const source of sources) if (source?.aborted) stop.abort(source.reason);
  }
  for (const source of sources) source?.addEventListener("abort", follow);
  follow();
  return {
    signal: stop.signal,
    release() {
      for (const source of sources) source?.removeEventListener("abort", follow);
      stop.abort(ended);
    },
  };
}
