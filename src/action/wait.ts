import { setTimeout as sleep } from "node:timers/promises";
import type { PullDeps } from "../engine/deps.js";
import type { PullOutcome, Target } from "../engine/pull/outcome.js";
import type { ReadAhead } from "../engine/pull/read-ahead.js";
import { gatePull } from "../engine/pull/run.js";

/** No event marks the end of a grace period, so the job waits out a short one rather than leave it to the sweep. */
const shortWait = 90_000;

/** How long to wait before gating again, and how often at most. */
function pauseAfter(outcome: PullOutcome, target: Target, now: number): { wait: number; most: number } | undefined {
  if (outcome.kind === "busy") return { wait: 15_000, most: 40 };
  if (outcome.kind !== "judged") return undefined;
  // A merge-queue commit can be waiting while its pull request is green.
  if (outcome.report.verdict !== "pending" && !(target.queued ?? outcome.snapshot.queued)) return undefined;
  const wait = (outcome.refreshAt ?? Infinity) - now;
  return wait <= shortWait ? { wait: Math.max(0, wait) + 50, most: 2 } : undefined;
}

/** Gates a pull request, and again after a short wait. */
export async function gateAndWait(target: Target, deps: PullDeps, ahead?: ReadAhead): Promise<PullOutcome> {
  for (let waits = 0; ; waits++) {
    const outcome = await gatePull(target, deps, ahead);
    const pause = pauseAfter(outcome, target, deps.now());
    if (!pause || waits >= pause.most) return outcome;
    await sleep(pause.wait);
  }
}
