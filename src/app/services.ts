import type { Installations } from "./installations.js";
import type { Log } from "./log.js";
import type { Metrics, RunMetrics } from "./metrics.js";
import type { Backend, Queue, Store } from "./queue/types.js";
import type { Rush } from "./rush.js";

/** What the main thread holds. It answers HTTP and keeps the queue, and does no run. */
export interface MainServices extends Backend {
  log: Log;
  metrics: Metrics;
  rush: Rush;
  /** Milliseconds between polls. 0 where webhooks bring the events. */
  pollPeriod: number;
}

/** The part of it that runs use from their own thread. */
export interface Shared {
  queue: Pick<Queue, "add" | "addAt">;
  store: Store;
  metrics: RunMetrics;
  rush: Pick<Rush, "waitForQuiet">;
}

/** What the runs of one process share. */
export interface Services extends Shared, Pick<MainServices, "log" | "pollPeriod"> {
  installations: Installations;
}
