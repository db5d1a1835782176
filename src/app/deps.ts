import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { BranchRules } from "../core/snapshot.js";
import type { PullDeps } from "../engine/deps.js";
import type { Priority } from "../github/pacing.js";
import { modelsFrom } from "../models/index.js";
import { plainLine } from "../text/escape.js";
import { openDailyCap } from "./daily-cap.js";
import type { Place, Reason } from "./jobs.js";
import type { Log } from "./log.js";
import type { Services } from "./services.js";
import type { Settings } from "./settings.js";

const minute = 60_000;

/** One run's share of the process. */
export interface Turn {
  log: Log;
  /** Aborted when the run is cut off, and when it ends. */
  signal: AbortSignal;
  priority: Reason["priority"];
  /** Lets the installation's next run start. */
  end(): void;
}

export type DepsFactory = (place: Place, turn: Turn) => Promise<PullDeps>;

/** There is no `checkOut`: the App never runs a pull request's code. */
export function openDeps({ env, dailyTokens, requireOwnerConfig }: Settings, services: Services): DepsFactory {
  const { installations, rush } = services;
  const models = modelsFrom(env);
  const rulesCache = new LRUCache<string, BranchRules>({ max: 2000, ttl: 5 * minute });
  const scans = pLimit(Math.min(availableParallelism(), 4));

  // Starting a scanner stalls the event loop, which accepts only one connection in each of its turns.
  const limitScans: PullDeps["limitScans"] = (scan) => scans(() => rush.waitForQuiet().then(scan));

  return async (place, turn) => {
    let priority: Priority = turn.priority ?? "event";
    // A longer wait is spent in the queue, where it holds up neither other runs nor this pull request's next event.
    const retry = { tries: 3, pause: 500, longestWait: 5000 };
    return {
      github: await installations.github(place, { signal: turn.signal, priority: () => priority }),
      models: {
        available: models.available,
        open(allowance) {
          // From here on the run mostly waits for models, and must not hold up cheap runs.
          turn.end();
          // A rate limit must not cost a finished panel its result.
          priority = "urgent";
          retry.longestWait = 2 * minute;
          return models.open(allowance);
        },
      },
      env,
      now: Date.now,
      signal: turn.signal,
      progress: (step) => turn.log.debug(plainLine(step)),
      warn: (message) => turn.log.warn(plainLine(message)),
      retry,
      pushesStartCi: true,
      limitScans,
      rulesCache,
      dailyCap: openDailyCap(place, dailyTokens, turn, services),
      requireOwnerConfig,
    };
  };
}
