import { findingId, rank, severityRank, type Finding } from "../core/finding.js";
import type { Claim } from "./ground.js";
import type { Raised } from "./trio.js";

/** A finding on its way to Verify. */
export interface Case {
  finding: Finding;
  /** Each critic's own account. They can differ, and the finding stands if any one holds. */
  claims: Claim[];
  /** The brand behind each claim, where that is known. */
  brands: string[];
}

const wordsOf = ({ title, detail }: Claim) => new Set(`${title} ${detail}`.toLowerCase().match(/[\p{L}\d_]{4,}/gu));

/** The share of their words that two accounts have in common. */
function likeness(a: Claim, b: Claim): number {
  const [ours, theirs] = [wordsOf(a), wordsOf(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return shared / Math.max(1, ours.size + theirs.size - shared);
}

const endOf = (claim: Claim) => claim.endLine ?? claim.line;
const codeOf = (claim: Claim) => claim.quote?.split("\n").map((line) => line.trim());

/** The same lines in any words, or lines close by in much the same words. */
function isSame(a: Claim, b: Claim): boolean {
  const overlap = Math.min(endOf(a), endOf(b)) - Math.max(a.line, b.line) + 1;
  if (a.path !== b.path || overlap < -10) return false;
  // The lines of a finding whose code is gone may now hold other code.
  const sharesCode = codeOf(a)?.some((line) => codeOf(b)?.includes(line) ?? true) ?? true;
  if (overlap <= 0 || !sharesCode) return likeness(a, b) >= 0.35;
  const span = Math.max(endOf(a) - a.line, endOf(b) - b.line) + 1;
  return overlap * 3 >= span || likeness(a, b) >= 0.15;
}

/** One critic may point at the caller and another at the function that it calls. */
const isSameCause = (a: Claim, b: Claim) => isSame(a, b) || likeness(a, b) >= 0.45;

/**
 * Two remarks by one critic are two defects, even on one line. So the critic with the most remarks opens the groups,
 * and every other remark joins the one that it is most like. Each group has its gravest remark first.
 */
function cluster(raised: Raised[]): Raised[][] {
  const remarksBy = ({ by }: Raised) => raised.filter((other) => other.by === by).length;
  const groups: Raised[][] = [];
  for (const one of raised.toSorted((a, b) => remarksBy(b) - remarksBy(a))) {
    const fit = (group: Raised[]) =>
      Math.max(...group.map(({ claim }) => likeness(claim, one.claim) + Number(isSame(claim, one.claim))));
    const [group] = groups
      .filter((others) => others.every(({ by }) => by !== one.by))
      .filter((others) => others.some(({ claim }) => isSameCause(claim, one.claim)))
      .sort((a, b) => fit(b) - fit(a));
    if (group) group.push(one);
    else groups.push([one]);
  }
  return groups.map((group) => group.sort((a, b) => severityRank(a.claim.severity) - severityRank(b.claim.severity)));
}

function knownAs(claims: Claim[], known: Finding[]): Finding | undefined {
  const hasMoved = (finding: Finding, claim: Claim) => finding.path === claim.path && likeness(finding, claim) >= 0.6;
  return (
    known.find((finding) => claims.some((claim) => isSame(finding, claim))) ??
    known.find((finding) => claims.some((claim) => hasMoved(finding, claim)))
  );
}

/** Raising a known finding again earns it another hearing only if something is new. */
function deservesHearing(known: Finding, again: Finding, isNewRound: boolean): boolean {
  const isGraver = again.severity === "high" && known.severity !== "high";
  if (known.state === "fixed" || isGraver) return true;
  if (known.state === "open") return false;
  // A refuted claim must not shield its lines from a different, serious one, nor after a push has made it true.
  return (
    (again.votes ?? 1) > (known.votes ?? 1) ||
    (again.severity === "high" && (isNewRound || likeness(known, again) < 0.15))
  );
}

function freshId({ path, quote = "" }: Claim, taken: Set<string>): string {
  let id = findingId("panel", path, quote);
  for (let count = 2; taken.has(id); count++) id = findingId("panel", path, `${quote} ${count}`);
  taken.add(id);
  return id;
}

/** Merges duplicates, counts votes and ranks. A finding that is already known keeps its id. */
export function tally(raised: Raised[], known: Finding[], dismissed: ReadonlySet<string>, isNewRound = false): Case[] {
  const taken = new Set(known.map((finding) => finding.id));
  const cases = new Map<string, Case>();
  for (const group of cluster(raised)) {
    const claims = group.map(({ claim }) => claim);
    const [gravest] = claims;
    if (!gravest) continue;
    // Dismissing a minor finding takes fewer rights, so it cannot cover a high one on the same lines.
    const canCover = (finding: Finding) =>
      !dismissed.has(finding.id) || finding.severity === "high" || gravest.severity !== "high";
    const old = knownAs(claims, known.filter(canCover));
    const finding: Finding = {
      ...gravest,
      id: old?.id ?? freshId(gravest, taken),
      source: "panel",
      state: "open",
      blocking: false,
      suggestion: undefined,
      votes: new Set(group.map(({ by }) => `${by.model.name} ${by.role}`)).size,
    };
    if (old && (dismissed.has(old.id) || !deservesHearing(old, finding, isNewRound))) continue;
    const earlier = cases.get(finding.id);
    cases.set(finding.id, {
      finding: earlier?.finding ?? finding,
      claims: [...(earlier?.claims ?? []), ...claims],
      brands: [...(earlier?.brands ?? []), ...group.map(({ by }) => by.model.brand)],
    });
  }
  return rank([...cases.values()].map(({ finding }) => finding)).flatMap(({ id }) => cases.get(id) ?? []);
}

/** A finding that is heard again, on its own words. */
export const caseOf = (finding: Finding): Case => ({ finding, claims: [finding], brands: [] });
