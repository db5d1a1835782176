import { estimateTokens, noUsage, tokensOf } from "../../core/usage.js";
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
 *
 * `work` starts while the reservation is being saved, to prepare its prompts. Its calls wait until that is `saved`,
 * and so must anything else that a crash may not repeat.
 */
export async function withBudget(
  { state, deps, save }: StepContext,
  scanResult: ScanResult,
  wanted: { least: number; first: number; most: number },
  started: Ledger,
  work: (budget: Budget, saved: Promise<unknown>) => Promise<PendingState>,
): Promise<PendingState> {
  const { config, ledger } = state;
  const { tokenBudget } = config.panel;
  const tokens = Math.max(0, Math.min(wanted.most, tokensLeft(ledger, tokenBudget)));
  const saveReserving = (some: number) => save(reserve(started, Math.min(tokens, some), deps.ownJob?.runId));
  // Each growth costs a write, so a large budget starts with room for a round's usual follow-up calls.
  const first = Math.max(wanted.first, tokenBudget / 50);
  const saving = saveReserving(first);
  // Its failure is thrown below.
  saving.catch(() => undefined);

  const granted = (await deps.dailyCap?.reserve(tokens)) ?? tokens;
  const opening = saving.then(() => openBudget({ config, scanResult }, deps, granted));
  const grow = (some: number) => saveReserving(some).catch((error: unknown) => deps.warn(describeError(error)));
  const budget = reservingAhead(opening, { granted, first, grow, scrub: scanResult.scrub });
  // Other runs can use up the day's tokens while this one waits for its share.
  const working = granted < Math.min(tokens, wanted.least) ? Promise.resolve(state) : work(budget, saving);
  const result = await working
    .finally(() => opening)
    .finally(() => deps.dailyCap?.settle(granted, tokensOf(budget.usage())));
  // After a shutdown, discard the result of the calls that it cut off. The reservation stands, as after a crash.
  deps.signal?.throwIfAborted();
  return { replies: result.replies, ledger: recordSpend(result.ledger, budget.usage()) };
}

interface Reservation extends Pick<Budget, "scrub"> {
  granted: number;
  first: number;
  grow: (tokens: number) => Promise<void>;
}

/** Each call waits until its tokens are reserved. If the first reservation fails, it throws. */
function reservingAhead(opening: Promise<Budget>, { granted, first, grow, scrub }: Reservation): Budget {
  let opened: Budget | undefined;
  opening.then((budget) => (opened = budget)).catch(() => undefined);
  const usage = () => opened?.usage() ?? noUsage;
  let [reserved, underWay] = [first, 0];
  let saved: Promise<unknown> = opening;
  return {
    async ask(model, question) {
      const input = estimateTokens(question.system + question.context + question.task);
      underWay += input;
      const needed = tokensOf(usage()) + underWay;
      if (needed > reserved) {
        const next = (reserved = 2 * needed);
        saved = saved.then(() => grow(next));
      }
      // The call needs these scans, and their results are kept.
      const scanning = Promise.allSettled([scrub(question.context), scrub(question.task)]);
      const [budget] = await Promise.all([opening, saved, scanning]);
      return budget.ask(model, question).finally(() => (underWay -= input));
    },
    scrub,
    usage,
    tokensLeft: () => opened?.tokensLeft() ?? granted,
    outOfTime: () => opened?.outOfTime() ?? false,
  };
}
