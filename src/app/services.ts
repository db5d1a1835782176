import type { Bursts } from "./bursts.js";
import type { Installations } from "./installations.js";
import type { JobReason } from "./jobs.js";
import type { Log } from "./log.js";
import type { Metrics, RunMetrics } from "./metrics.js";
import type { Backend, Queue, Store } from "./queue/types.js";

/** What the main thread holds. It answers HTTP and keeps the queue, and runs no job. */
export interface MainServices extends Backend {
  log: Log;
  metrics: Metrics;
  bursts: Bursts;
  /** Milliseconds between polls. 0 where webhooks bring the events. */
  pollPeriod: number;
}

/** The part of it that runs use from their own thread. */
export interface SharedServices {
  queue: Pick<Queue, "add" | "addAt">;
  store: Store;
  metrics: RunMetrics;
  bursts: Pick<Bursts, "waitForQuiet">;
}

/** What the runs of one process share. */
export interface RunServices extends SharedServices, Pick<MainServices, "log" | "pollPeriod"> {
  installations: Installations;
}

/** What one run of a job has to itself. */
export interface JobContext {
  log: Log;
  /** Aborted when the run is cut off, and when it ends. */
  signal: AbortSignal;
  priority: JobReason["priority"];
  /** Lets the installation's next run start, while this one goes on. */
  releaseSlot(): void;
}
