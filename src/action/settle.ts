import { setTimeout as sleep } from "node:timers/promises";
import { gatePull, type Outcome, type Target } from "../engine/pull.js";
import type { PullWorld } from "../engine/world.js";

/** No event marks the end of a grace period, so the job sits out a short one rather than leave it to the sweep. */
const shortWait = 90_000;

/** How long to wait before looking again, and how often at most. */
function pauseAfter(outcome: Outcome, target: Target, now: number): { wait: number; most: number } | undefined {
  if (outcome.kind === "busy") return { wait: 15_000, most: 40 };
  if (outcome.kind !== "judged") return undefined;
  // A merge-queue commit can be waiting while its pull request is green.
  if (outcome.report.verdict !== "pending" && !(target.queued ?? outcome.snapshot.queued)) return undefined;
  const wait = (outcome.lookAgainAt ?? Infinity) - now;
  return wait <= shortWait ? { wait: Math.max(0, wait) + 50, most: 2 } : undefined;
}

/** Gates a pull request, and again after a short wait. */
export async function settle(target: Target, world: PullWorld): Promise<Outcome> {
  for (let waits = 0; ; waits++) {
    const outcome = await gatePull(target, world);
    const pause = pauseAfter(outcome, target, world.now());
    if (!pause || waits >= pause.most) return outcome;
    await sleep(pause.wait);
  }
}
