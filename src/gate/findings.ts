import { onePerId, rank, type Finding } from "../core/finding.js";
import { findingOf, isUntouched } from "../core/marks.js";
import type { Thread } from "../core/snapshot.js";
import { code } from "../report/text.js";
import type { Case } from "./case.js";
import { canSignOff, canWrite, type People } from "./rights.js";

type Known = Omit<Case, "panel" | "now">;

export function allFindings({ assessment, ledger }: Known): Finding[] {
  const { sarif = [], commands = [] } = ledger.current;
  return onePerId([...assessment.findings, ...sarif, ...commands, ...ledger.panel.findings]);
}

/** A high finding that does not block still holds G7 back, so clearing it is a sign-off too. */
export const isMajor = (finding: Finding): boolean =>
  finding.blocking || !!finding.needsSignOff || finding.severity === "high";

export const canDismiss = (facts: People, login: string, finding: Finding): boolean =>
  isMajor(finding) ? canSignOff(facts, login) : canWrite(facts, login);

/** Writers can edit a bot's comment, so an edited mark does not say which finding a thread is about. */
export const isThreadOf = (thread: Thread, finding: Finding): boolean =>
  findingOf(thread) === finding.id && isUntouched(thread.comments[0]);

/** How a person cleared this finding, if one did. */
function dismissalOf(known: Known, finding: Finding): string | undefined {
  const { snapshot, ledger } = known;
  // Someone who could dismiss it while it was minor has not ruled on it as it is now.
  const dismissal = ledger.dismissals.find(({ id, major }) => id === finding.id && (major || !isMajor(finding)));
  if (dismissal) return `dismissed by ${code(dismissal.by)}: ${dismissal.reason}`;
  if (!snapshot || ledger.tidied.includes(finding.id)) return undefined;
  const resolver = snapshot.threads.find((thread) => isThreadOf(thread, finding))?.resolvedBy;
  return resolver && canDismiss({ ...known, snapshot }, resolver, finding)
    ? `resolved by ${code(resolver)}`
    : undefined;
}

export const dismissedIds = (known: Known): Set<string> =>
  new Set(allFindings(known).flatMap((finding) => (dismissalOf(known, finding) ? finding.id : [])));

export const openFindings = (known: Known): Finding[] =>
  rank(allFindings(known).filter((finding) => finding.state === "open" && !dismissalOf(known, finding)));

export function closedFindings(known: Known): { finding: Finding; how: string }[] {
  return allFindings(known).flatMap((finding) => {
    if (finding.state === "fixed") return { finding, how: "fixed" };
    if (finding.state === "rejected") return { finding, how: `rejected: ${finding.ruling?.reason ?? "no evidence"}` };
    const how = dismissalOf(known, finding);
    return how ? { finding, how } : [];
  });
}
