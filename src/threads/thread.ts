import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import type { Worker } from "node:worker_threads";
import pLimit from "p-limit";

/** Starting a thread costs more than most jobs, so it waits this long for the next one. */
const lingerMs = 2000;

/**
 * Sends one message at a time to a worker thread, and gives its answer. The thread keeps a large file from stalling
 * the process, and takes the memory, or a crash, with it when it ends.
 */
export function threadOf(start: () => Worker, seconds: number): (message: unknown) => Promise<unknown> {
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

/** The file of one of the build's entry points. A thread cannot load TypeScript, so the sources use the built one too. */
export function builtEntry(name: string): string {
  const bundled = join(import.meta.dirname, name);
  return existsSync(bundled) ? bundled : join(import.meta.dirname, "../../dist", name);
}

/** Left alone, V8 spends seconds and hundreds of megabytes optimising code that runs for a moment, even at exit. */
export function keepWasmUnoptimised(): void {
  setFlagsFromString("--no-wasm-tier-up");
  setFlagsFromString("--no-wasm-dynamic-tiering");
}
