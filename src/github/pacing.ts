import type { GitHubClient } from "./client.js";
import { Retryable } from "./errors.js";

/** GitHub's limits on creating content. It does not say which writes count, so all do. */
export const writeLimits = { minute: 80, hour: 500 };
export type WriteLimits = typeof writeLimits;
const windows: WriteLimits = { minute: 60_000, hour: 60 * 60_000 };

/** The share of each limit that a kind of work may fill. The rest is kept for the kinds after it. */
const shares = {
  sweep: { minute: 0.6, hour: 0.6 },
  /** Work that was put off, and the pull requests that a changed config affects. */
  backlog: { minute: 0.6, hour: 0.9 },
  event: { minute: 0.9, hour: 0.9 },
  /** A status that is not green, or a result that models were paid for. */
  urgent: { minute: 1, hour: 1 },
} satisfies Record<string, WriteLimits>;
export type Priority = keyof typeof shares;

/**
 * A write is refused, never delayed, because a green status that waited may be wrong by the time it is sent. This has the
 * shape of GitHub's own refusal, so the caller waits, reads again and plans anew.
 */
export class WriteLimit extends Retryable {
  readonly status = 429;
  readonly response: { headers: Record<string, string> };

  constructor(
    wait: number,
    /** The refused write was a status that is not green, so a green that GitHub shows is wrong. */
    readonly leavesGreen: boolean,
  ) {
    super(`Converge is at GitHub's limit on writes. Try again in ${Math.ceil(wait / windows.minute)} min.`);
    this.response = { headers: { "retry-after": String(Math.ceil(wait / 1000)) } };
  }
}

/** The times of recent writes, oldest first. `update` is atomic. */
interface WriteLog {
  read(): Promise<number[]>;
  update(change: (times: number[]) => number[]): Promise<unknown>;
}

function memoryLog(): WriteLog {
  let times: number[] = [];
  return { read: () => Promise.resolve(times), update: (change) => Promise.resolve((times = change(times))) };
}

interface ApiRequest {
  method: string;
  url: string;
  query?: unknown;
  state?: unknown;
}

const isWrite = ({ method, url, query }: ApiRequest) =>
  url.endsWith("/graphql")
    ? /^\s*mutation\b/.test(String(query))
    : !["GET", "HEAD"].includes(method) && !url.endsWith("/access_tokens");

export type Pacer = ReturnType<typeof openPacer>;

/** Counts the writes of one installation or token. */
export function openPacer(limits = writeLimits, log = memoryLog()) {
  /** Once a share is full, the wait lasts until there is room for a run's writes and not just for one. */
  function waitOf(times: number[], priority: Priority): number {
    const waits = (["minute", "hour"] as const).map((span) => {
      const most = Math.ceil(limits[span] * shares[priority][span]);
      const freeIn = (nthLast: number) => (times.at(-nthLast) ?? -Infinity) + windows[span] - Date.now();
      return freeIn(most) > 0 ? freeIn(most - Math.min(Math.floor(most / 2), 24)) : 0;
    });
    return Math.max(...waits);
  }

  return {
    /** Milliseconds until work of this priority may write. */
    wait: async (priority: Priority) => waitOf(await log.read(), priority),

    /** Counts the request if it is a write, or throws a `WriteLimit`. */
    async admit(request: ApiRequest, priority: Priority): Promise<void> {
      if (!isWrite(request)) return;
      const state = request.url.includes("/statuses/") ? request.state : undefined;
      const isNotGreen = state !== undefined && state !== "success";
      let wait = 0;
      await log.update((times) => {
        // A run that cannot finish replaces a green status with `error`, which is never refused.
        wait = state === "error" ? 0 : waitOf(times, isNotGreen ? "urgent" : priority);
        return wait > 0 ? times : [...times, Date.now()].slice(-Math.max(limits.minute, limits.hour));
      });
      if (wait > 0) throw new WriteLimit(wait, isNotGreen);
    },
  };
}

/** When the hourly limit on requests resets, if under a quarter of it is left. Sweeps leave that much to events. */
export function lowUntil(headers: Record<string, string | number | undefined>): number | undefined {
  const rate = (name: string) => Number(headers[`x-ratelimit-${name}`]);
  return rate("remaining") < rate("limit") / 4 ? rate("reset") * 1000 : undefined;
}

/** Paces a client that one process uses alone. `sweepWait` gives the milliseconds until a sweep may go on. */
export function paceWrites(client: GitHubClient): { sweepWait(): Promise<number> } {
  const pacer = openPacer();
  let resetsAt = 0;
  client.hook.before("request", (options) => pacer.admit(options, "event"));
  client.hook.after("request", ({ headers }) => void (resetsAt = Math.max(resetsAt, lowUntil(headers) ?? 0)));
  return { sweepWait: async () => Math.max(await pacer.wait("sweep"), resetsAt - Date.now()) };
}
