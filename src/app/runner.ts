import { Worker } from "node:worker_threads";
import type { DestinationStream } from "pino";
import type { JobReason, JobSubject } from "./jobs.js";
import type { JobRun } from "./queue/types.js";
import { connectThreads } from "./thread-rpc.js";
import type { SharedServices } from "./services.js";
import type { AppSettings } from "./settings.js";

/** What the runner's thread may ask of the main thread. */
export interface MainThread extends SharedServices {
  logOutput: DestinationStream;
  takeReasons(id: number): Promise<JobReason[]>;
}

/** What the main thread may ask of the runner's. */
export interface RunnerThread {
  run(id: number, subject: JobSubject): Promise<void>;
  cutOff(id: number, why: string): void;
  cutOffAll(why: string): void;
}

export type Runner = ReturnType<typeof startRunner>;

/**
 * Every job runs in a second thread (runner-thread.ts), so that no pull request, however large, delays an acknowledgement or the
 * renewal of a lock. An uncaught error in that thread is one in this thread too, and ends the process.
 */
export function startRunner(settings: AppSettings, shared: SharedServices, logOutput: DestinationStream) {
  const runs = new Map<number, JobRun>();
  let lastId = 0;
  const takeReasons = async (id: number) => (await runs.get(id)?.takeReasons()) ?? [];
  const worker = new Worker(new URL("runner-thread.js", import.meta.url), { workerData: settings });
  const thread = connectThreads<RunnerThread>(worker, { ...shared, logOutput, takeReasons } satisfies MainThread);

  async function work(run: JobRun): Promise<void> {
    const id = ++lastId;
    runs.set(id, run);
    run.lost?.addEventListener("abort", () => thread.cutOff(id, (run.lost?.reason as Error).message));
    await thread.run(id, run.subject).finally(() => runs.delete(id));
  }
  return { work, cutOffAll: (why: string) => thread.cutOffAll(why) };
}
