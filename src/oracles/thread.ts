import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { scanSeconds } from "./scratch.js";

/** Starting a thread costs more than most jobs, so it waits this long for the next one. */
const lingerMs = 2000;

/**
 * Sends one message at a time to a worker thread, and gives its answer. The thread keeps a large file from stalling
 * the process, and takes the memory, or a crash, with it when it ends.
 */
export function threadOf(start: () => Worker, seconds = scanSeconds): (message: unknown) => Promise<unknown> {
  const inTurn = pLimit(1);
  let idle: { worker: Worker; timer: NodeJS.Timeout } | undefined;

  function end(worker: Worker): void {
    idle = undefined;
    void worker.terminate();
  }

  async function ask(message: unknown): Promise<unknown> {
    clearTimeout(idle?.timer);
    const worker = idle?.worker ?? start();
    const signal = AbortSignal.timeout(seconds * 1000);
    try {
      worker.ref();
      worker.postMessage(message);
      const answer: unknown[] = await once(worker, "message", { signal });
      worker.unref();
      idle = { worker, timer: setTimeout(end, lingerMs, worker).unref() };
      return answer[0];
    } catch (error) {
      end(worker);
      throw signal.aborted ? new Error(`it took more than ${seconds} s`) : error;
    }
  }
  return (message) => inTurn(ask, message);
}
