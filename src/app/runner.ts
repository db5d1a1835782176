import { Worker } from "node:worker_threads";
import type { DestinationStream } from "pino";
import type { Reason, Subject } from "./jobs.js";
import type { Run } from "./queue/types.js";
import { connect } from "./remote.js";
import type { Shared } from "./services.js";
import type { Settings } from "./settings.js";

/** What the runner's thread may ask of the main thread. */
export interface MainThread extends Shared {
  logOutput: DestinationStream;
  takeReasons(id: number): Promise<Reason[]>;
}

/** What the main thread may ask of the runner's. */
export interface RunnerThread {
  run(id: number, subject: Subject): Promise<void>;
  cutOff(id: number, why: string): void;
  cutOffAll(why: string): void;
}

export type Runner = ReturnType<typeof startRunner>;

/**
 * Every run is done in a second thread, so that no pull request, however large, delays an acknowledgement or the
 * renewal of a lock. An uncaught error in that thread is one in this thread too, and ends the process.
 */
export function startRunner(settings: Settings, shared: Shared, logOutput: DestinationStream) {
  const runs = new Map<number, Run>();
  let lastId = 0;
  const takeReasons = async (id: number) => (await runs.get(id)?.takeReasons()) ?? [];
  const worker = new Worker(new URL("runner-thread.js", import.meta.url), { workerData: settings });
  const thread = connect<RunnerThread>(worker, { ...shared, logOutput, takeReasons } satisfies MainThread);

  async function work(run: Run): Promise<void> {
    const id = ++lastId;
    runs.set(id, run);
    run.lost?.addEventListener("abort", () => thread.cutOff(id, (run.lost?.reason as Error).message));
    await thread.run(id, run.subject).finally(() => runs.delete(id));
  }
  return { work, cutOffAll: (why: string) => thread.cutOffAll(why) };
}
