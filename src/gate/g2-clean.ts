import type { Ruling } from "../core/report.js";
import { standingReviews } from "../core/snapshot.js";
import { code } from "../report/text.js";
import type { PullCase } from "./case.js";
import { canWrite } from "./rights.js";

/** Computed from the parts, because GitHub's own BLOCKED includes this gate. */
export function clean(facts: PullCase): Ruling {
  const { snapshot } = facts;
  const base = code(snapshot.intent.baseBranch);
  if (snapshot.behind) {
    return {
      state: "fail",
      reason: `It is behind ${base}, which demands an up-to-date branch.`,
      cure: "Update the branch.",
    };
  }
  const approvals = standingReviews(snapshot.reviews).filter(
    (review) => review.state === "APPROVED" && canWrite(facts, review.author),
  );
  if (snapshot.approvals ? snapshot.approvals === "missing" : approvals.length < snapshot.rules.approvals) {
    return { state: "needs-human", reason: `${base} requires an approving review that it lacks.`, remedy: "approve" };
  }
  return { state: "pass", reason: "The branch's rules are met." };
}
