import { isRetryable, rateLimitWait, Retryable } from "../github/errors.js";
import { listInstallations } from "../github/installations.js";
import { WriteLimit } from "../github/pacing.js";
import { openDeps } from "./deps.js";
import { priorityOf, repoOf, type JobReason, type JobSubject } from "./jobs.js";
import { problemOf } from "./log.js";
import { pollInstallation } from "./poll.js";
import type { JobRun } from "./queue/types.js";
import { runHead, runPull } from "./run-pull.js";
import type { JobContext, RunServices } from "./services.js";
import type { AppSettings } from "./settings.js";
import { sweepInstallation, sweepRepository } from "./sweep.js";

/** About an hour of retries. After that it is left to the sweep. */
const mostFailures = 20;
const backoff = (failures: number) => Math.min(1000 * 2 ** failures, 5 * 60_000) * (1 + Math.random() / 4);

const ended = new Retryable("The run has ended.");

const installationOf = (subject: JobSubject) => (subject.kind === "app" ? 0 : subject.installation);

/** Gives the function that runs one job, with retries. A pull request's goes on to run-pull.ts. */
export function openJobRunner(settings: AppSettings, services: RunServices, shutdown: AbortSignal) {
  const { queue, installations, metrics } = services;
  const depsFor = openDeps(settings, services);

  /** Gives a word for the log and the metrics. */
  async function dispatch(subject: JobSubject, reasons: JobReason[], context: JobContext): Promise<string> {
    context.signal.throwIfAborted();
    const installation = installationOf(subject);
    if (subject.kind === "app" || subject.kind === "installation" || subject.kind === "poll") {
      const caller = { signal: context.signal, priority: () => "event" as const };
      const { client } = await installations.github({ installation, owner: "", repo: "" }, caller);
      if (subject.kind === "installation") return sweepInstallation(subject, client, services);
      if (installation !== 0) return pollInstallation(installation, client, context.log, services);
      // The App's own sweep or poll becomes one job for each installation.
      const kind = subject.kind === "app" ? "installation" : "poll";
      for (const id of await listInstallations(client))
        await queue.add({ subject: { kind, installation: id }, reason: {} });
      return "done";
    }
    const deps = await depsFor(repoOf(subject), context);
    if (subject.kind === "repository") return sweepRepository(subject, context.priority, deps, services);
    if (subject.kind === "head") return runHead(subject, reasons, deps, services);
    return runPull(subject, reasons, deps, services);
  }

  /** The later run reads everything again, so of the reasons only the merge-queue commits need keeping. */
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
      if (!readyAt) return await dispatch(subject, reasons, context);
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

  return async (run: JobRun): Promise<void> => {
    const { subject } = run;
    const releaseSlot = await installations.takeSlot(installationOf(subject));
    const stop = stopOn(shutdown, run.lost);
    try {
      await services.bursts.waitForQuiet();
      const reasons = await run.takeReasons();
      if (reasons.length === 0) return;
      const log = services.log.child(subject);
      const began = performance.now();
      const context = { log, signal: stop.signal, priority: priorityOf(reasons), releaseSlot };
      const result = await attempt(subject, reasons, context);
      const ms = Math.round(performance.now() - began);
      metrics.seconds.observe({ kind: subject.kind }, ms / 1000);
      metrics.runs.inc({ kind: subject.kind, result });
      log[subject.kind === "pull" && result !== "skipped" ? "info" : "debug"]({ result, ms }, "A run ended.");
    } finally {
      stop.release();
      releaseSlot();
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
