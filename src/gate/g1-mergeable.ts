import { fail, needsHuman, type GateResult } from "../core/report.js";
import { code } from "../text/escape.js";
import type { PullGateInput } from "./input.js";
import { passIfSignedOff } from "./rights.js";

export function mergeable(input: PullGateInput): GateResult {
  const { snapshot, ledger, now } = input;
  const base = code(snapshot.intent.baseBranch);
  if (!snapshot.open) return fail("The pull request is closed.", "Reopen it.");

  const isUnknown = snapshot.mergeable === "unknown";
  const known = isUnknown ? ledger.current.mergeable : snapshot.mergeable;
  const refreshAt = isUnknown ? now + 15_000 : undefined;
  if (known === "conflict") {
    return { state: "fail", reason: `It conflicts with ${base}.`, fix: "Resolve the conflict and push.", refreshAt };
  }
  if (snapshot.draft) return { state: "pending", reason: "It is a draft. Mark it ready for review." };
  if (known === "yes") return { state: "pass", reason: `No conflict with ${base}.`, refreshAt };
  const overdue = "GitHub has not said whether it has conflicts.";
  // GitHub itself refuses to merge a conflict, so a sign-off is safe here.
  const then = passIfSignedOff(input, overdue) ?? needsHuman(overdue, "refresh");
  return {
    state: "pending",
    reason: "GitHub is still working out whether it has conflicts.",
    refreshAt,
    deadline: { minutes: 15, then },
  };
}
