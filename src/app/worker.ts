import { isPassing, rateLimitWait } from "../github/errors.js";
import { placeOf, type Reason, type Subject } from "./jobs.js";
import { problemOf } from "./log.js";
import { runHead, runPull } from "./pulls.js";
import type { Run } from "./queue/types.js";
import type { Services } from "./services.js";
import { sweepApp, sweepInstallation, sweepRepository } from "./sweep.js";
import type { Turn, Worlds } from "./world.js";

/** About an hour of retries. After that it is left to the sweep. */
const mostFailures = 20;
const backoff = (failures: number) => Math.min(1000 * 2 ** failures, 5 * 60_000) * (1 + Math.random() / 4);

const installationOf = (subject: Subject) => (subject.kind === "app" ? 0 : subject.installation);

/** `shutdown` is aborted when the process can wait no longer. */
export function workerOf(services: Services, worlds: Worlds, shutdown: AbortSignal): (run: Run) => Promise<void> {
  const { queue, installations, metrics } = services;

  async function perform(subject: Subject, reasons: Reason[], turn: Turn): Promise<string> {
    turn.signal.throwIfAborted();
    if (subject.kind === "app" || subject.kind === "installation") {
      const installation = installationOf(subject);
      const { client } = await installations.github({ installation, owner: "", repo: "" }, turn.signal);
      return subject.kind === "app" ? sweepApp(client, services) : sweepInstallation(installation, client, services);
    }
    const world = await worlds(placeOf(subject), turn);
    if (subject.kind === "repository") return sweepRepository(subject, world, services);
    return subject.kind === "head"
      ? runHead(subject, reasons, world, services)
      : runPull(subject, reasons, world, services);
  }

  /** The later look is a full one, so of the reasons only the merge-queue commits need keeping. */
  async function postpone(subject: Subject, reasons: Reason[], time: number, failures?: number): Promise<void> {
    const head = reasons.findLast((reason) => reason.head)?.head;
    for (const queued of new Set(reasons.map((reason) => reason.queued))) {
      await queue.addAt({ subject, reason: { head, queued, failures } }, time);
    }
  }

  async function attempt(subject: Subject, reasons: Reason[], turn: Turn): Promise<string> {
    const installation = installationOf(subject);
    const failures = Math.min(...reasons.map((reason) => reason.failures ?? 0));
    try {
      const pausedUntil = await installations.pausedUntil(installation);
      if (!pausedUntil) return await perform(subject, reasons, turn);
      await postpone(subject, reasons, pausedUntil + backoff(0), failures);
      return "postponed";
    } catch (error) {
      if (!isPassing(error) || failures >= mostFailures) {
        turn.log.error(problemOf(error), "A run failed.");
        return "failed";
      }
      turn.log.warn(problemOf(error), "A run will be tried again.");
      await installations.obeyRateLimit(installation, error);
      await postpone(subject, reasons, Date.now() + (rateLimitWait(error) ?? 0) + backoff(failures), failures + 1);
      return "postponed";
    }
  }

  return async (run) => {
    const { subject } = run;
    const end = await installations.turn(installationOf(subject));
    const stop = stopOn(shutdown, run.lost);
    try {
      await services.rush.lull();
      const reasons = await run.takeReasons();
      if (reasons.length === 0) return;
      const log = services.log.child(subject);
      const timer = metrics.seconds.startTimer({ kind: subject.kind });
      const result = await attempt(subject, reasons, { log, signal: stop.signal, end });
      const ms = Math.round(timer() * 1000);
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
    release: () => sources.forEach((source) => source?.removeEventListener("abort", follow)),
  };
}
