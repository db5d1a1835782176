import { estimateTokens, tokensOf } from "../../core/usage.js";
import { describeError } from "../../github/errors.js";
import { recordSpend, reserve, tokensLeft, type Ledger } from "../../ledger/ledger.js";
import type { Budget } from "../../models/types.js";
import type { ScanResult } from "../../oracles/scan.js";
import { openBudget, type PullDeps } from "../deps.js";
import type { Loader } from "./loader.js";
import type { PendingState, PullState } from "./state.js";

export interface StepContext {
  state: PullState;
  deps: PullDeps;
  loader: Loader;
  /** Writes this ledger to the summary. */
  save: (ledger: Ledger) => Promise<void>;
}

/**
 * Runs `work` with its tokens reserved in `started`, and records what it really used. A crash leaves a reservation
 * spent, so it starts at what the first calls send, and grows before a call would pass it.
 */
export async function withBudget(
  { state, deps, save }: StepContext,
  scanResult: ScanResult,
  wanted: { least: number; first: number; most: number },
  started: Ledger,
  work: (budget: Budget) => Promise<PendingState>,
): Promise<PendingState> {
  const { config, ledger } = state;
  const { tokenBudget } = config.panel;
  const tokens = Math.max(0, Math.min(wanted.most, tokensLeft(ledger, tokenBudget)));
  const saveReserving = (some: number) => save(reserve(started, Math.min(tokens, some), deps.ownJob?.runId));
  // Each growth costs a write, so a large budget starts with room for a round's usual follow-up calls.
  const first = Math.max(wanted.first, tokenBudget / 50);
  await saveReserving(first);

  const granted = (await deps.dailyCap?.reserve(tokens)) ?? tokens;
  const budget = openBudget({ config, scanResult }, deps, granted);
  const grow = (some: number) => saveReserving(some).catch((error: unknown) => deps.warn(describeError(error)));
  // Other runs can use up the day's tokens while this one waits for its share.
  const working =
    granted < Math.min(tokens, wanted.least) ? Promise.resolve(state) : work(reservingAhead(budget, first, grow));
  const result = await working.finally(() => deps.dailyCap?.settle(granted, tokensOf(budget.usage())));
  // After a shutdown, discard the result of the calls that it cut off. The reservation stands, as after a crash.
  deps.signal?.throwIfAborted();
  return { replies: result.replies, ledger: recordSpend(result.ledger, budget.usage()) };
}

function reservingAhead(budget: Budget, first: number, grow: (tokens: number) => Promise<void>): Budget {
  let [reserved, underWay, saved] = [first, 0, Promise.resolve()];
  return {
    ...budget,
    async ask(model, question) {
      const input = estimateTokens(question.system + question.context + question.task);
      underWay += input;
      const needed = tokensOf(budget.usage()) + underWay;
      if (needed > reserved) {
        const next = (reserved = 2 * needed);
        saved = saved.then(() => grow(next));
      }
      await saved;
      return budget.ask(model, question).finally(() => (underWay -= input));
    },
  };
}
