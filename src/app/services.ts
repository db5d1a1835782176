import type { Installations } from "./installations.js";
import type { Log } from "./log.js";
import type { Metrics } from "./metrics.js";
import type { Backend } from "./queue/types.js";
import type { Rush } from "./rush.js";

/** What the runs of one process share. */
export interface Services extends Backend {
  installations: Installations;
  log: Log;
  metrics: Metrics;
  rush: Rush;
  /** Milliseconds between polls. 0 where webhooks bring the events. */
  pollPeriod: number;
}
