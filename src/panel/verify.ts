import { z } from "zod";
import { severities, severityRank, type Finding } from "../core/finding.js";
import { isUnsettled, undismissed } from "../gate/autonomy.js";
import { need, needRule } from "../models/consult.js";
import { asData, claimOf, dataRule } from "../models/prompt.js";
import type { Model } from "../models/types.js";
import { clip } from "../text/words.js";
import { evidenceFor } from "./evidence.js";
import { ask, verifiersFor, type RoundContext } from "./context.js";
import { asPending, type PendingFinding } from "./tally.js";
import { severityRule } from "./trio.js";

const verifierRules = `Reviewers claim that a pull request has a defect. Most such claims are wrong, and a wrong \
one wastes the author's time; but a real defect that you wave through gets merged. ${dataRule}

Try to refute the claims. Trace the failure through the code, step by step, and look for what stops it: a guard, a \
type, a caller that never passes that value, a library that behaves otherwise. Trust the code, not its comments.
reason: the fact in the code that decides it, in one or two sentences.
verdict: "confirmed" if you traced one claim's failure and this change causes it. "refuted" if the failure cannot \
happen, is untouched by this change, is plainly intended, or is a matter of taste. "unsure" if the code cannot settle it \
or you would be guessing.
claim: the number of the gravest claim that holds; they may describe different failures.
${severityRule}
fixIsRight: true only if that claim's fix, put in place of exactly its quoted lines, cures the defect, needs no \
other edit and breaks nothing.
${needRule}`;

const VerifyAnswer = z.object({
  reason: z.string(),
  verdict: z.enum(["confirmed", "refuted", "unsure"]),
  claim: z.number(),
  severity: z.enum(severities),
  fixIsRight: z.boolean(),
  need,
});
export type VerifyAnswer = z.infer<typeof VerifyAnswer>;

type Ruling = NonNullable<Finding["ruling"]>;

const mostFindings = 24;
const mostClaims = 4;

/** The only place where a finding comes to block. */
export function applyRuling({ seating }: RoundContext, finding: Finding, { outcome, by, reason }: Ruling): Finding {
  const confirmed = outcome === "confirmed";
  return {
    ...finding,
    state: outcome === "refuted" ? "rejected" : "open",
    blocking: confirmed && finding.severity === "high" && seating.kind === "independent",
    suggestion: confirmed ? finding.suggestion : undefined,
    ruling: { outcome, by, reason: clip(reason, 300) },
  };
}

export async function askVerifier(round: RoundContext, { finding, claims }: PendingFinding, model: Model, stance = "") {
  const numbered = claims
    .slice(0, mostClaims)
    .map((claim, index) => ({ number: index + 1, ...claimOf(claim), fix: claim.suggestion ?? null }));
  const context = await evidenceFor(round, finding);
  const task = `${stance}\nThe claims:\n${asData(numbered)}`.trim();
  const prompt = { name: "verify", system: verifierRules, context, task, schema: VerifyAnswer };
  return (await ask(round, model, prompt, "Verify: "))?.value;
}

/** A high finding is contested where the verifier is unsure, or would alone overrule two critics. */
function outcomeOf({ finding, claims }: PendingFinding, { verdict, severity }: VerifyAnswer): Ruling["outcome"] {
  if (finding.severity !== "high") return verdict === "confirmed" ? "confirmed" : "refuted";
  const { votes = 1 } = finding;
  if (verdict !== "confirmed") return votes >= 2 || verdict === "unsure" ? "contested" : "refuted";
  const highVotes = votes - claims.filter((claim) => claim.severity !== "high").length;
  return severity !== "high" && highVotes >= 2 ? "contested" : "confirmed";
}

export function confirm(round: RoundContext, one: PendingFinding, verdict: VerifyAnswer, by: Model): Finding {
  const { finding, claims, brands } = one;
  const claim = claims[verdict.claim - 1];
  // It takes both a critic and the verifier to call a finding high.
  const severity =
    severityRank(verdict.severity) > severityRank(finding.severity) ? verdict.severity : finding.severity;
  const suggestion = verdict.fixIsRight ? claim?.suggestion : undefined;
  // A brand that wrote the same text would be approving its own.
  const writers = brands.filter((_, index) => claims[index]?.suggestion === suggestion);
  const isByOtherBrand = writers.length > 0 && !writers.includes(by.brand);
  const suggestionVerified =
    (suggestion !== undefined && isByOtherBrand && round.seating.kind === "independent") || undefined;
  const suggestedBy = suggestionVerified && [...new Set(writers)];
  const ruling = { outcome: "confirmed", by: by.name, reason: verdict.reason } as const;
  return applyRuling(round, { ...finding, ...claim, severity, suggestion, suggestionVerified, suggestedBy }, ruling);
}

export function applyVerdict(round: RoundContext, one: PendingFinding, verdict: VerifyAnswer, by: Model): Finding {
  const outcome = outcomeOf(one, verdict);
  if (outcome === "confirmed") return confirm(round, one, verdict, by);
  return applyRuling(round, one.finding, { outcome, by: by.name, reason: verdict.reason });
}

async function verifyOne(round: RoundContext, one: PendingFinding): Promise<Finding> {
  const claimsBy = (model: Model) => one.brands.filter((brand) => brand === model.brand).length;
  const [model] = verifiersFor(round, one.finding.path).toSorted((a, b) => claimsBy(a) - claimsBy(b));
  const verdict = model && (await askVerifier(round, one, model));
  return verdict ? applyVerdict(round, one, verdict, model) : one.finding;
}

/** Each finding goes to the brand that raised it least, to be refuted. With no ruling it stays open, unverified. */
export async function verify(round: RoundContext, pending: PendingFinding[]): Promise<Finding[]> {
  if (pending.length > 0) round.progress("Verifying the findings");
  if (pending.length > mostFindings) round.notes.add(`Only the first ${mostFindings} findings were verified.`);
  const verified = await Promise.all(pending.slice(0, mostFindings).map((one) => verifyOne(round, one)));
  const waiting = pending.slice(mostFindings).map(({ finding }) => finding);
  return [...verified, ...waiting.filter((finding) => finding.severity === "high")];
}

/** Adds the known findings on which Verify failed last time, or which only an advisory panel has confirmed. */
export function withUnverified(round: RoundContext, pending: PendingFinding[], known: Finding[]): PendingFinding[] {
  const unverified = undismissed(known, round.dismissed).filter((finding) => {
    if (pending.some((one) => one.finding.id === finding.id)) return false;
    if (!finding.ruling) return !finding.blocking;
    return round.seating.kind === "independent" && isUnsettled(finding) && finding.ruling.outcome === "confirmed";
  });
  return [...pending, ...unverified.map(asPending)];
}

/** Puts each finding in the place of the known one with its id. A refuted repeat leaves the known one as it was. */
export function mergeFindings(known: Finding[], verified: Finding[]): Finding[] {
  const findings = new Map(known.map((finding) => [finding.id, finding]));
  for (const finding of verified) {
    const old = findings.get(finding.id);
    const isRepeat =
      old?.state === "fixed" || (old?.ruling?.outcome === "confirmed" && old.severity !== finding.severity);
    if (!isRepeat || finding.state !== "rejected") findings.set(finding.id, finding);
  }
  return [...findings.values()];
}
