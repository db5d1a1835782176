import { availableParallelism } from "node:os";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import type { BranchRules } from "../core/snapshot.js";
import type { PullWorld } from "../engine/world.js";
import { modelsFrom } from "../models/index.js";
import { plainLine } from "../report/text.js";
import type { Place } from "./jobs.js";
import { problemOf, type Log } from "./log.js";
import type { Services } from "./services.js";
import type { Settings } from "./settings.js";

const minute = 60_000;

/** One run's share of the process. */
export interface Turn {
  log: Log;
  signal: AbortSignal;
  /** Lets the installation's next run start. */
  end(): void;
}

export type Worlds = (place: Place, turn: Turn) => Promise<PullWorld>;

/** There is no `checkOut`: the App never runs a pull request's code. */
export function openWorlds({ env, dailyTokens }: Settings, { installations, store, metrics, rush }: Services): Worlds {
  const models = modelsFrom(env);
  const rulesCache = new LRUCache<string, BranchRules>({ max: 2000, ttl: 5 * minute });
  const scans = pLimit(Math.min(availableParallelism(), 4));

  // Starting a scanner stalls the event loop, which accepts only one connection in each of its turns.
  const limitScans: PullWorld["limitScans"] = (scan) => scans(() => rush.lull().then(scan));

  function dailyCap({ owner, repo }: Place, log: Log): PullWorld["dailyCap"] {
    const book = (tokens: number) =>
      store.count(`tokens:${owner}/${repo}:${new Date().toISOString().slice(0, 10)}`, tokens, 24 * 60 * minute);
    return {
      tokensLeft: async () => dailyTokens - (await book(0)),
      reserve: async (tokens) => Math.max(0, Math.min(tokens, dailyTokens - (await book(0)))),
      async settle(_reserved, tokens) {
        metrics.tokens.inc(tokens);
        // What the tokens bought must still be published.
        await book(tokens).catch((error: unknown) => log.warn(problemOf(error), "Tokens went uncounted."));
      },
    };
  }

  return async (place, turn) => ({
    github: await installations.github(place, turn.signal),
    models: {
      available: models.available,
      open(allowance) {
        // From here on the run mostly waits for models, and must not hold up cheap runs.
        turn.end();
        return models.open(allowance);
      },
    },
    env,
    now: Date.now,
    signal: turn.signal,
    progress: (step) => turn.log.debug(plainLine(step)),
    warn: (message) => turn.log.warn(plainLine(message)),
    // Long enough for a secondary rate limit, which would otherwise cost a finished panel its result.
    patience: { tries: 3, pause: 500, longestWait: 2 * minute },
    pushesStartCi: true,
    limitScans,
    rulesCache,
    dailyCap: dailyCap(place, turn.log),
  });
}
