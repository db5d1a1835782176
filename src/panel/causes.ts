import { isAtLeast, onePerId, severityRank, type Finding } from "../core/finding.js";
import { votesOf } from "./tally.js";
import type { Verified } from "./verify.js";

const mostDuplicates = 3;

/** The first of the findings that share this one's cause. A verifier is shown only earlier findings, so there is one. */
function firstOf(one: Verified, all: Verified[]): Finding {
  const earlier = all.find(({ finding }) => finding.id === one.sameAs?.id);
  return earlier ? firstOf(earlier, all) : (one.sameAs ?? one.finding);
}

function mergeGroup(first: Finding, group: Verified[], dismissed: ReadonlySet<string>): Finding[] {
  const verified = group.map(({ finding }) => finding);
  const open = onePerId([first, ...verified]).filter(({ state }) => state === "open");
  const isDismissed = ({ id }: Finding) => dismissed.has(id);
  const [best] = open
    .filter((finding) => isDismissed(finding) || finding.ruling?.outcome === "confirmed")
    .sort(
      (a, b) =>
        severityRank(a.severity) - severityRank(b.severity) ||
        Number(isDismissed(b)) - Number(isDismissed(a)) ||
        Number(b.blocking) - Number(a.blocking),
    );
  if (!best) return verified;
  // A more severe finding that is still undecided stays a finding of its own.
  const merged = open.filter((one) => one !== best && !isDismissed(one) && isAtLeast(best.severity, one.severity));
  if (merged.length === 0) return verified;
  const rest = verified.filter((finding) => finding !== best && !merged.includes(finding));
  if (isDismissed(best)) return rest;

  const critics = group.flatMap((one) => (rest.includes(one.finding) ? [] : one.critics));
  const duplicates = [
    ...merged.map(({ path, line, quote, title, breaks }) => ({ ...(breaks ?? { path, line, quote }), title })),
    ...[best, ...merged].flatMap((finding) => finding.duplicates ?? []),
  ];
  const finding = {
    ...best,
    // The first may be known, and have a thread.
    id: merged.includes(first) ? first.id : best.id,
    breaks: [best, ...merged].find(({ breaks }) => breaks)?.breaks,
    proof: [best, ...merged].find(({ proof }) => proof)?.proof,
    votes: Math.max(best.votes ?? 1, votesOf(critics)),
    duplicates: duplicates.slice(0, mostDuplicates),
  };
  return [finding, ...rest];
}

/** Findings that their verifiers gave one cause become the most severe of them that was confirmed. */
export function mergeByCause(verified: Verified[], dismissed: ReadonlySet<string>): Finding[] {
  return onePerId(verified.map((one) => firstOf(one, verified))).flatMap((first) => {
    const group = verified.filter((one) => firstOf(one, verified).id === first.id);
    return mergeGroup(first, group, dismissed);
  });
}
