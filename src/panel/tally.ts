import { findingId, isAtLeast, rank, severityRank, type Finding } from "../core/finding.js";
import { isMajor } from "../gate/findings.js";
import { joinEvidence } from "./evidence.js";
import type { Claim } from "./quotes.js";
import type { RaisedClaim } from "./trio.js";

/** A finding on its way to Verify. */
export interface PendingFinding {
  finding: Finding;
  /** What each critic said. They can differ, and the finding is real if any one is right. */
  claims: Claim[];
  /** The brand behind each claim, where that is known. */
  brands: string[];
  /** The critic behind each claim, where that is known. */
  critics: string[];
  /** The findings that may have the same cause: open ones, and those ranked before it. The verifier says which does. */
  near: Finding[];
}

const mostNear = 6;

const wordsOf = ({ title, detail }: Claim) => new Set(`${title} ${detail}`.toLowerCase().match(/[\p{L}\d_]{4,}/gu));

/** The share of their words that two claims have in common. */
function similarity(a: Claim, b: Claim): number {
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return shared / Math.max(1, ours.size + theirs.size - shared);
}

const endOf = (claim: Claim) => claim.endLine ?? claim.line;
const codeOf = (claim: Claim) => claim.quote?.split("\n").map((line) => line.trim());

/** The same lines in any words, or lines close by in much the same words. */
function isSame(a: Claim, b: Claim): boolean {
  if (a.isOutside || b.isOutside) {
    const atBreak = (claim: Claim) => ({ ...claim, ...claim.breaks, endLine: undefined, isOutside: false });
    return !!a.breaks && !!b.breaks && isSame(atBreak(a), atBreak(b));
  }
  const overlap = Math.min(endOf(a), endOf(b)) - Math.max(a.line, b.line) + 1;
  if (a.path !== b.path || overlap < -10) return false;
  // The lines of a finding whose code is gone may now hold other code.
  const sharesCode = codeOf(a)?.some((line) => codeOf(b)?.includes(line) ?? true) ?? true;
  if (overlap <= 0 || !sharesCode) return similarity(a, b) >= 0.35;
  const span = Math.max(endOf(a) - a.line, endOf(b) - b.line) + 1;
  return overlap * 3 >= span || similarity(a, b) >= 0.15;
}

/** One critic may point at the caller and another at the function that it calls. */
const isSameCause = (a: Claim, b: Claim) => isSame(a, b) || similarity(a, b) >= 0.45;

const worstFirst = (a: RaisedClaim, b: RaisedClaim) => severityRank(a.claim.severity) - severityRank(b.claim.severity);

/**
 * Only a verifier may merge two remarks by one critic, even on one line. So the critic with the most remarks opens the groups,
 * and every other remark joins the one that it is most like. Each group has its most severe remark first.
 */
function cluster(raised: RaisedClaim[]): RaisedClaim[][] {
  const remarksBy = ({ by }: RaisedClaim) => raised.filter((other) => other.by === by).length;
  const groups: RaisedClaim[][] = [];
  for (const one of raised.toSorted((a, b) => remarksBy(b) - remarksBy(a))) {
    const fit = (group: RaisedClaim[]) =>
      Math.max(...group.map(({ claim }) => similarity(claim, one.claim) + Number(isSame(claim, one.claim))));
    const [group] = groups
      .filter((others) => others.every(({ by }) => by !== one.by))
      .filter((others) => others.some(({ claim }) => isSameCause(claim, one.claim)))
      .sort((a, b) => fit(b) - fit(a));
    if (group) group.push(one);
    else groups.push([one]);
  }
  return groups.map((group) => group.sort(worstFirst));
}

/** The answer to a minor finding ends with its fix, even where that was found in this round. */
const hasLapsed = (finding: Finding) => finding.state === "fixed" && !isMajor(finding);

/** An open high finding comes first, or its repeat would raise a lesser one on its lines to a second of its kind. */
function findKnown(claims: Claim[], findings: Finding[]): Finding | undefined {
  const isOpenHigh = ({ state, severity }: Finding) => Number(state === "open" && severity === "high");
  const known = findings.toSorted((a, b) => isOpenHigh(b) - isOpenHigh(a));
  const hasMoved = (finding: Finding, claim: Claim) => finding.path === claim.path && similarity(finding, claim) >= 0.6;
  return (
    known.find((finding) => claims.some((claim) => isSame(finding, claim))) ??
    known.find((finding) => claims.some((claim) => hasMoved(finding, claim)))
  );
}

/** Raising a known finding again sends it back to Verify only if something is new. */
function needsVerifyAgain(known: Finding, again: Finding, isNewRound: boolean): boolean {
  const isWorse = !isAtLeast(known.severity, again.severity);
  if (known.state === "fixed" || isWorse) return true;
  if (known.state === "open") return false;
  // A refuted claim must not hide a different, high one on its lines, nor one that a push has made true.
  return (
    (again.votes ?? 1) > (known.votes ?? 1) ||
    (again.severity === "high" && (isNewRound || similarity(known, again) < 0.15))
  );
}

function newId({ path, quote = "" }: Claim, taken: Set<string>): string {
  let id = findingId("panel", path, quote);
  for (let count = 2; taken.has(id); count++) id = findingId("panel", path, `${quote} ${count}`);
  taken.add(id);
  return id;
}

/** The scout has no vote beside that of its own model's seat. */
export function votesOf(critics: string[]): number {
  const all = [...new Set(critics)];
  const hasSeat = (scout: string) =>
    all.some((other) => other !== scout && other.startsWith(scout.replace(/scout$/, "")));
  return all.filter((critic) => !(critic.endsWith(" scout") && hasSeat(critic))).length;
}

/** A finding with this id, made of these claims, the most severe first. */
export function pendingOf(
  id: string,
  sources: Pick<PendingFinding, "claims" | "brands" | "critics">,
): PendingFinding[] {
  const { claims, brands, critics } = sources;
  const [worst] = claims;
  if (!worst) return [];
  const finding: Finding = {
    ...withoutGuess(worst),
    id,
    source: "panel",
    state: "open",
    blocking: false,
    suggestion: undefined,
    breaks: claims.find((claim) => claim.breaks)?.breaks,
    evidence: joinEvidence(claims.map((claim) => claim.evidence)),
    votes: votesOf(critics),
  };
  return [{ finding, claims, brands, critics, near: [] }];
}

export function withoutGuess(claim: Claim): Omit<Claim, "isOutside"> {
  const copy = { ...claim };
  delete copy.isOutside;
  return copy;
}

const sourcesOf = (group: RaisedClaim[]) => ({
  claims: group.map(({ claim }) => claim),
  brands: group.map(({ by }) => by.model.brand),
  critics: group.map(({ by }) => `${by.model.name} ${by.role}`),
});

function nearest(finding: Finding, others: Finding[]): Finding[] {
  const closeness = (other: Finding) =>
    similarity(finding, other) + (other.path === finding.path ? 1 / (1 + Math.abs(other.line - finding.line) / 50) : 0);
  return others.toSorted((a, b) => closeness(b) - closeness(a)).slice(0, mostNear);
}

/** Merges duplicates, counts votes and ranks. A finding that is already known keeps its id. */
export function tally(
  raised: RaisedClaim[],
  known: Finding[],
  dismissed: ReadonlySet<string>,
  { isNewRound = false } = {},
): PendingFinding[] {
  const taken = new Set(known.map((finding) => finding.id));
  const groups = new Map<string, RaisedClaim[]>();
  for (const group of cluster(raised)) {
    const [again] = pendingOf("", sourcesOf(group));
    if (!again) continue;
    // Whoever dismissed a finding has not ruled on a more severe one on the same lines, nor on what came with its fix.
    const canMatch = (finding: Finding) =>
      !dismissed.has(finding.id) || (isAtLeast(finding.severity, again.finding.severity) && !hasLapsed(finding));
    const old = findKnown(again.claims, known.filter(canMatch));
    if (old && (dismissed.has(old.id) || !needsVerifyAgain(old, again.finding, isNewRound))) continue;
    const id = old?.id ?? newId(again.finding, taken);
    groups.set(id, [...(groups.get(id) ?? []), ...group].sort(worstFirst));
  }
  const open = known.filter(({ state }) => state === "open");
  // An open finding that is raised again keeps its test, unless the verifier finds that it shows something else.
  const pending = [...groups].flatMap(([id, group]) => {
    const proof = open.find((finding) => finding.id === id)?.proof;
    return pendingOf(id, sourcesOf(group)).map((one) => ({ ...one, finding: { ...one.finding, proof } }));
  });
  const ranked = rank(pending.map(({ finding }) => finding));
  // An open finding may have a thread, so it is never merged into another.
  const isNew = ({ id }: Finding) => open.every((finding) => finding.id !== id);
  return ranked.flatMap((finding, index) => {
    const near = isNew(finding) ? nearest(finding, [...open, ...ranked.slice(0, index).filter(isNew)]) : [];
    return pending.filter((one) => one.finding === finding).map((one) => ({ ...one, near }));
  });
}

/** A known finding that goes to Verify again, as its own only claim. */
export const asPending = (finding: Finding): PendingFinding => ({
  finding,
  claims: [{ ...finding, isOutside: !!finding.breaks && finding.ruling?.outcome !== "confirmed" }],
  brands: [],
  critics: [],
  near: [],
});
