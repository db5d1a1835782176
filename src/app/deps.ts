import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { BranchRules } from "../core/snapshot.js";
import type { PullDeps } from "../engine/deps.js";
import type { Priority } from "../github/pacing.js";
import { modelsFrom } from "../models/index.js";
import { plainLine } from "../text/escape.js";
import { openDailyCap } from "./daily-cap.js";
import type { InstalledRepo } from "./jobs.js";
import type { JobContext, RunServices } from "./services.js";
import type { AppSettings } from "./settings.js";

const minute = 60_000;

/** Gives the function that makes a run's `PullDeps`. There is no `checkOut`: the App never runs a pull request's code. */
export function openDeps({ env, dailyTokens, requireOwnerConfig }: AppSettings, services: RunServices) {
  const { installations, bursts } = services;
  const models = modelsFrom(env);
  const rulesCache = new LRUCache<string, BranchRules>({ max: 2000, ttl: 5 * minute });
  const scans = pLimit(Math.min(availableParallelism(), 4));

  // Starting a scanner stalls the event loop, which accepts only one connection in each iteration.
  const limitScans: PullDeps["limitScans"] = (scan) => scans(() => bursts.waitForQuiet().then(scan));

  return async (installed: InstalledRepo, context: JobContext): Promise<PullDeps> => {
    let priority: Priority = context.priority ?? "event";
    // A longer wait is spent in the queue, where it holds up neither other runs nor this pull request's next event.
    const retry = { tries: 3, pause: 500, longestWait: 5000 };
    return {
      github: await installations.github(installed, { signal: context.signal, priority: () => priority }),
      models: {
        available: models.available,
        open(allowance) {
          // From here on the run mostly waits for models, and must not hold up cheap runs.
          context.releaseSlot();
          // A rate limit must not cost a finished panel its result.
          priority = "urgent";
          retry.longestWait = 2 * minute;
          return models.open(allowance);
        },
      },
      env,
      now: Date.now,
      signal: context.signal,
      progress: (step) => context.log.debug(plainLine(step)),
      warn: (message) => context.log.warn(plainLine(message)),
      retry,
      pushesStartCi: true,
      limitScans,
      rulesCache,
      dailyCap: openDailyCap(installed, dailyTokens, context, services),
      requireOwnerConfig,
    };
  };
}
