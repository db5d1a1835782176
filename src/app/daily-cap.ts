import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { PullDeps } from "../engine/deps.js";
import type { InstalledRepo } from "./jobs.js";
import { problemOf } from "./log.js";
import { updateIn } from "./queue/types.js";
import type { JobContext, RunServices } from "./services.js";

interface Reservation {
  id: string;
  tokens: number;
  /** Its run renews it. After this time the run counts as dead, and the tokens as spent. */
  until: number;
}

interface Account {
  day: string;
  used: number;
  reservations: Reservation[];
}

const leaseTime = 30_000;
const twoDays = 48 * 60 * 60_000;

const isLive = ({ until }: Reservation) => until > Date.now();
const total = (reservations: Reservation[]) => reservations.reduce((sum, { tokens }) => sum + tokens, 0);

/** A panel that runs over midnight counts against the new day. */
function today(account?: Account): Account {
  const day = new Date().toISOString().slice(0, 10);
  return account?.day === day ? account : { day, used: 0, reservations: account?.reservations.filter(isLive) ?? [] };
}

/** One run's access to a repository's tokens for the day. What is used and reserved never adds up to more than `cap`. */
export function openDailyCap(
  { owner, repo }: InstalledRepo,
  cap: number,
  context: JobContext,
  { store, metrics }: Pick<RunServices, "store" | "metrics">,
): NonNullable<PullDeps["dailyCap"]> {
  const key = `tokens:${owner}/${repo}`;
  const update = (change: (account: Account) => Account) =>
    updateIn<Account>(store, key, twoDays, (account) => change(today(account)));
  /** Live reservations are left out: most of each comes back, so they are a reason to wait and not to refuse. */
  const leftIn = ({ used, reservations }: Account) =>
    Math.max(0, cap - used - total(reservations.filter((each) => !isLive(each))));
  const mine: { id: string; tokens: number; stopRenewing(): void }[] = [];

  async function tryReserve(id: string, wanted: number): Promise<number | undefined> {
    const { reservations } = await update((account) => {
      const tokens = Math.min(wanted, leftIn(account));
      if (tokens + total(account.reservations.filter(isLive)) > leftIn(account) && tokens > 0) return account;
      return { ...account, reservations: [...account.reservations, { id, tokens, until: Date.now() + leaseTime }] };
    });
    return reservations.find((each) => each.id === id)?.tokens;
  }

  function keepRenewing(id: string): () => void {
    const renewed = (each: Reservation) => (each.id === id ? { ...each, until: Date.now() + leaseTime } : each);
    const renew = () => update((account) => ({ ...account, reservations: account.reservations.map(renewed) }));
    const timer = setInterval(() => void renew().catch(() => {}), leaseTime / 4);
    const stop = () => clearInterval(timer);
    context.signal.addEventListener("abort", stop);
    return stop;
  }

  return {
    tokensLeft: async () => leftIn(today(await store.get<Account>(key))),

    async reserve(wanted) {
      const id = randomUUID();
      for (;;) {
        context.signal.throwIfAborted();
        const tokens = await tryReserve(id, wanted);
        if (tokens !== undefined) {
          mine.push({ id, tokens, stopRenewing: keepRenewing(id) });
          return tokens;
        }
        context.releaseSlot();
        await sleep(250);
      }
    },

    async settle(reserved, used) {
      metrics.tokens.inc(used);
      const index = mine.findIndex(({ tokens }) => tokens === reserved);
      const [ended] = index < 0 ? [] : mine.splice(index, 1);
      ended?.stopRenewing();
      // The panel's result must be published even if this fails.
      await update((account) => ({
        ...account,
        used: account.used + used,
        reservations: account.reservations.filter(({ id }) => id !== ended?.id),
      })).catch((error: unknown) => context.log.warn(problemOf(error), "The whole reservation will count as used."));
    },
  };
}
