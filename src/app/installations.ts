import { LRUCache } from "lru-cache";
import pLimit, { type LimitFunction } from "p-limit";
import { Probot, ProbotOctokit } from "probot";
import { githubOf, type GitHubClient, type GitHub } from "../github/client.js";
import { rateLimitWait, statusOf } from "../github/errors.js";
import { lowUntil, openPacer, type Pacer, type Priority, type WriteLimits } from "../github/pacing.js";
import type { InstalledRepo } from "./jobs.js";
import { probotLog, type Log } from "./log.js";
import type { RunMetrics } from "./metrics.js";
import { updateIn, type Store } from "./queue/types.js";
import type { AppSettings } from "./settings.js";

/** For each installation and process. GitHub allows an installation 100 requests at once. */
const mostRequests = 20;
const mostSlots = 16;
const hour = 60 * 60_000;

export type Installations = ReturnType<typeof openInstallations>;

type Headers = Record<string, string | number | undefined>;

/** The run that a request belongs to. */
interface Caller {
  /** No request starts once this is aborted. */
  signal: AbortSignal;
  priority(): Priority;
}

/** Access to GitHub, paced for each installation. Installation 0 is the App itself. */
export function openInstallations(probot: Probot, store: Store, metrics: RunMetrics, writeLimits: WriteLimits) {
  const limiters = new LRUCache<number, { requests: LimitFunction; slots: LimitFunction }>({
    max: 10_000,
    memoMethod: () => ({ requests: pLimit(mostRequests), slots: pLimit(mostSlots) }),
  });
  const clients = new LRUCache<string, Promise<GitHub>, InstalledRepo>({
    max: 500,
    memoMethod: (_key, _stale, { context }) => connect(context),
  });

  const pacerOf = (id: number): Pacer =>
    openPacer(writeLimits, {
      read: async () => (await store.get<number[]>(`writes:${id}`)) ?? [],
      // Failing to count a write must not stop it.
      update: (change) =>
        updateIn<number[]>(store, `writes:${id}`, hour, (times = []) => change(times)).catch(() => {}),
    });

  async function connect({ installation, owner, repo }: InstalledRepo): Promise<GitHub> {
    const github = githubOf(await probot.auth(installation), owner, repo);
    // Added last, so that waiting for other requests does not count towards the request's time limit.
    github.client.hook.wrap("request", (send, options) => {
      async function start() {
        const caller = options.request.caller as Caller | undefined;
        caller?.signal.throwIfAborted();
        await pacerOf(installation).admit(options, caller?.priority() ?? "event");
        // `admit` waits for the main thread, which may have cut the run off meanwhile.
        caller?.signal.throwIfAborted();
        return watch(installation, async () => send(options));
      }
      // Every request that has started may be waiting for this token.
      return options.url.endsWith("/access_tokens") ? start() : limiters.memo(installation).requests(start);
    });
    return github;
  }

  async function watch<T extends { status: number; headers: Headers }>(id: number, send: () => Promise<T>): Promise<T> {
    const response = await send().catch(async (error: unknown) => {
      metrics.requests.inc({ status: statusOf(error) ?? 0 });
      await obeyRateLimit(id, error);
      throw error;
    });
    metrics.requests.inc({ status: response.status });
    await remember(`limit-low:${id}`, lowUntil(response.headers) ?? 0);
    return response;
  }

  /** Failing to store this must not fail the request. */
  async function remember(key: string, until: number): Promise<void> {
    if (until > Date.now()) await store.set(key, until, until - Date.now() + 1).catch(() => {});
  }

  const obeyRateLimit = (id: number, error: unknown) =>
    remember(`paused:${id}`, Date.now() + (rateLimitWait(error) ?? 0));

  return {
    async github(installed: InstalledRepo, caller: Caller): Promise<GitHub> {
      const { client, repo } = await clients.memo(JSON.stringify(installed), { context: installed });
      const defaults = { request: { caller } };
      const [request, graphql] = [client.request.defaults(defaults), client.graphql.defaults(defaults)];
      return { repo, client: { request, graphql, hook: client.hook } satisfies GitHubClient };
    },
    /** Waits for one of the installation's slots for runs, and gives the function that releases it. */
    takeSlot: (id: number) =>
      new Promise<() => void>((begin) => void limiters.memo(id).slots(() => new Promise<void>((end) => begin(end)))),
    obeyRateLimit,
    pausedUntil: (id: number) => store.get<number>(`paused:${id}`),
    /** When work that gives way to events may start. */
    async readyAt(id: number, priority: Priority): Promise<number> {
      const lowLimitUntil = priority === "sweep" && (await store.get<number>(`limit-low:${id}`));
      const wait = await pacerOf(id).wait(priority);
      return Math.max(lowLimitUntil || 0, wait && Date.now() + wait);
    },
    isRateLimitLow: async (id: number) => (await store.get(`limit-low:${id}`)) !== undefined,
  };
}

export function probotOf({ appId, privateKey, secret, baseUrl }: AppSettings, log: Log): typeof Probot {
  // Probot's retries would repeat a write that may have happened. The engine reads again first.
  const Octokit = ProbotOctokit.defaults((options: object) => ({
    ...options,
    retry: { enabled: false },
    throttle: { enabled: false },
  }));
  return Probot.defaults({ appId, privateKey, secret, baseUrl, Octokit, log: probotLog(log) });
}
