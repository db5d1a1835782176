import { onePerId, rank, type Finding } from "../core/finding.js";
import type { Thread } from "../core/snapshot.js";
import { findingOf, isUntouched } from "../ledger/marks.js";
import { code } from "../text/escape.js";
import type { ChangeInput, RightsInput } from "./input.js";
import { canSignOff, canWrite } from "./rights.js";

export function allFindings({ diffSummary, ledger }: ChangeInput): Finding[] {
  const { sarif = [], commands = [] } = ledger.current;
  return onePerId([...diffSummary.findings, ...sarif, ...commands, ...ledger.panel.findings]);
}

/** A high finding that does not block still keeps G7 from passing, so clearing it is a sign-off too. */
export const isMajor = (finding: Finding): boolean =>
  finding.blocking || !!finding.needsSignOff || finding.severity === "high";

export const canDismiss = (input: RightsInput, login: string, finding: Finding): boolean =>
  isMajor(finding) ? canSignOff(input, login) : canWrite(input, login);

/** Writers can edit a bot's comment, so an edited mark does not say which finding a thread is about. */
export const isThreadOf = (thread: Thread, finding: Finding): boolean =>
  findingOf(thread) === finding.id && isUntouched(thread.comments[0]);

/** How a person cleared this finding, if one did. */
function dismissalOf(input: ChangeInput, finding: Finding): string | undefined {
  const { snapshot, ledger } = input;
  // Someone who could dismiss it while it was minor has not ruled on it as it is now.
  const dismissal = ledger.dismissals.find(({ id, major }) => id === finding.id && (major || !isMajor(finding)));
  if (dismissal) return `dismissed by ${code(dismissal.by)}: ${dismissal.reason}`;
  if (!snapshot || ledger.resolvedWhileClosed.includes(finding.id)) return undefined;
  const resolver = snapshot.threads.find((thread) => isThreadOf(thread, finding))?.resolvedBy;
  return resolver && canDismiss({ ...input, snapshot }, resolver, finding)
    ? `resolved by ${code(resolver)}`
    : undefined;
}

export const dismissedIds = (input: ChangeInput): Set<string> =>
  new Set(allFindings(input).flatMap((finding) => (dismissalOf(input, finding) ? finding.id : [])));

export const openFindings = (input: ChangeInput): Finding[] =>
  rank(allFindings(input).filter((finding) => finding.state === "open" && !dismissalOf(input, finding)));

export function closedFindings(input: ChangeInput): { finding: Finding; how: string }[] {
  return allFindings(input).flatMap((finding) => {
    if (finding.state === "fixed") return { finding, how: "fixed" };
    if (finding.state === "rejected") return { finding, how: `rejected: ${finding.ruling?.reason ?? "no evidence"}` };
    const how = dismissalOf(input, finding);
    return how ? { finding, how } : [];
  });
}
