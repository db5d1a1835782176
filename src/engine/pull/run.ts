import { withRetry } from "../../github/errors.js";
import { areTestsDue } from "../changed-tests.js";
import { checkOutOf, type PullDeps } from "../deps.js";
import { reportFailure } from "./failure.js";
import { openLoader } from "./loader.js";
import type { PullOutcome, Target } from "./outcome.js";
import { openPublisher } from "./publish.js";
import { readAhead } from "./read-ahead.js";
import { nextStep, runStep } from "./steps.js";
import { publishThenCheckTests } from "./test-advice.js";

/** Bounds one run. Whatever is left over is due in the next. */
const mostSteps = 8;

/**
 * The whole flow for one pull request. The App, the Action and `converge pr` all come here: an event only names the
 * pull request, and everything else is read from GitHub again.
 */
export async function gatePull(
  target: Target,
  deps: PullDeps,
  ahead = readAhead(target, deps.github),
): Promise<PullOutcome> {
  const loader = openLoader(target.number, deps, ahead);
  const publisher = openPublisher(target, loader, deps);
  try {
    // 1. Read the pull request and its ledger, scan the diff, and take new comment commands.
    const start = await loader.load();
    if ("kind" in start) return start;

    // 2. Do the slow work that is due. Read again after each step, as a hold or a push may have come in.
    let state = start;
    for (let count = 0; count < mostSteps && !target.queued && !start.statusOnly; count++) {
      const step = nextStep(state, deps.dryRun);
      if (!step) break;
      const pending = await runStep(step, { state, deps, loader, save: publisher.saverFor(state) });
      state = await withRetry(deps.retry, () => loader.reload(pending));
    }

    // 3. Judge it (gate/judge.ts), plan the writes (plan/plan.ts) and make them (github/apply.ts).
    const checkOut = !target.queued && !start.statusOnly && checkOutOf(state.snapshot, deps);
    if (!checkOut || !areTestsDue(state)) return await publisher.publish(state);

    // 4. With the verdict out, see whether the changed tests notice the change.
    return await publishThenCheckTests(state, publisher.publish, checkOut, loader, deps);
  } catch (error) {
    if (!deps.dryRun) await reportFailure(error, target, loader.lastRead(), deps);
    throw error;
  } finally {
    loader.close();
  }
}
