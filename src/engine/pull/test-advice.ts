import { proofPathsOf } from "../../core/finding.js";
import type { Sandbox } from "../../core/sandbox.js";
import { describeError } from "../../github/errors.js";
import { noteOnHead } from "../../ledger/ledger.js";
import { checkChangedTests } from "../changed-tests.js";
import type { PullDeps } from "../deps.js";
import type { Loader } from "./loader.js";
import type { PullOutcome } from "./outcome.js";
import type { PullState } from "./state.js";

/**
 * Publishes the verdict, and only then runs the changed tests, as they cannot alter it. That first write records the
 * attempt, so a crash is not repeated.
 */
export async function publishThenCheckTests(
  state: PullState,
  publish: (state: PullState) => Promise<PullOutcome>,
  checkOut: () => Promise<Sandbox>,
  loader: Loader,
  deps: PullDeps,
): Promise<PullOutcome> {
  const { head } = state.snapshot;
  const outcome = await publish({ ...state, ledger: noteOnHead(state.ledger, { testAdvice: [] }) });
  if (outcome.kind !== "judged" || outcome.snapshot.head !== head) return outcome;
  const proofPaths = proofPathsOf(state.ledger.panel.findings);
  const testAdvice = await checkChangedTests({ ...state, proofPaths }, state.scanChange, checkOut, deps);
  if (testAdvice.length === 0) return outcome;
  try {
    const now = deps.dryRun ? state : await loader.load();
    if ("kind" in now || now.snapshot.head !== head) return outcome;
    return await publish({ ...now, ledger: noteOnHead(now.ledger, { testAdvice }) });
  } catch (error) {
    deps.warn(`The advice on the changed tests was not posted. ${describeError(error)}`);
    return outcome;
  }
}
