import type { Ruling } from "../core/report.js";
import { code } from "../report/text.js";
import type { PullCase } from "./case.js";
import { signedOffBy } from "./rights.js";

export function mergeable(facts: PullCase): Ruling {
  const { snapshot, ledger, now } = facts;
  const base = code(snapshot.intent.baseBranch);
  if (!snapshot.open) return { state: "fail", reason: "The pull request is closed.", cure: "Reopen it." };

  const isUnknown = snapshot.mergeable === "unknown";
  const known = isUnknown ? ledger.current.mergeable : snapshot.mergeable;
  const lookAgainAt = isUnknown ? now + 15_000 : undefined;
  if (known === "conflict") {
    return { state: "fail", reason: `It conflicts with ${base}.`, cure: "Resolve the conflict and push.", lookAgainAt };
  }
  if (snapshot.draft) return { state: "pending", reason: "It is a draft. Mark it ready for review." };
  if (known === "yes") return { state: "pass", reason: `No conflict with ${base}.`, lookAgainAt };
  // GitHub itself refuses to merge a conflict, so a sign-off is safe here.
  const signer = signedOffBy(facts);
  const overdue = "GitHub has not said whether it merges.";
  return {
    state: "pending",
    reason: "GitHub is still working out whether it merges.",
    lookAgainAt,
    deadline: {
      minutes: 15,
      then: signer
        ? { state: "pass", reason: `${overdue} ${code(signer)} signed off.` }
        : { state: "needs-human", reason: overdue, remedy: "refresh" },
    },
  };
}
