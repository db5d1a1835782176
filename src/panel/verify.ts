import { z } from "zod";
import { severities, severityRank, type Finding } from "../core/finding.js";
import { consult, need, needRule } from "../models/consult.js";
import { asData, claimOf, dataRule } from "../models/prompt.js";
import type { Model } from "../models/types.js";
import { clip } from "../text/words.js";
import { evidenceFor } from "./brief.js";
import { judgesOf, type RoundContext } from "./context.js";
import type { Case } from "./tally.js";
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

const Verdict = z.object({
  reason: z.string(),
  verdict: z.enum(["confirmed", "refuted", "unsure"]),
  claim: z.number(),
  severity: z.enum(severities),
  fixIsRight: z.boolean(),
  need,
});
export type Verdict = z.infer<typeof Verdict>;

type Ruling = NonNullable<Finding["ruling"]>;

const mostCases = 24;
const mostClaims = 4;

/** The only place where a finding comes to block. */
export function ruled({ seating }: RoundContext, finding: Finding, { outcome, by, reason }: Ruling): Finding {
  const confirmed = outcome === "confirmed";
  return {
    ...finding,
    state: outcome === "refuted" ? "rejected" : "open",
    blocking: confirmed && finding.severity === "high" && seating.kind === "independent",
    suggestion: confirmed ? finding.suggestion : undefined,
    ruling: { outcome, by, reason: clip(reason, 300) },
  };
}

export async function hear(sitting: RoundContext, { finding, claims }: Case, model: Model, stance = "") {
  const numbered = claims
    .slice(0, mostClaims)
    .map((claim, index) => ({ number: index + 1, ...claimOf(claim), fix: claim.suggestion ?? null }));
  const opinion = await consult(sitting, model, {
    name: "verify",
    system: verifierRules,
    context: await evidenceFor(sitting, finding),
    task: `${stance}\nThe claims:\n${asData(numbered)}`.trim(),
    schema: Verdict,
  });
  if (opinion.ok) return opinion.value;
  sitting.notes.add(`Verify: ${opinion.problem}`);
  return undefined;
}

/** One voice does not overrule two on a high finding, by refuting it or by calling it minor. Doubt refutes nothing. */
function outcomeOf({ finding, claims }: Case, { verdict, severity }: Verdict): Ruling["outcome"] {
  if (finding.severity !== "high") return verdict === "confirmed" ? "confirmed" : "refuted";
  const { votes = 1 } = finding;
  if (verdict !== "confirmed") return votes >= 2 || verdict === "unsure" ? "contested" : "refuted";
  const highVotes = votes - claims.filter((claim) => claim.severity !== "high").length;
  return severity !== "high" && highVotes >= 2 ? "contested" : "confirmed";
}

export function upheld(sitting: RoundContext, { finding, claims, brands }: Case, verdict: Verdict, by: Model): Finding {
  const claim = claims[verdict.claim - 1];
  // It takes both a critic and the verifier to call a finding high.
  const severity =
    severityRank(verdict.severity) > severityRank(finding.severity) ? verdict.severity : finding.severity;
  const suggestion = verdict.fixIsRight ? claim?.suggestion : undefined;
  // A brand that wrote the same text would be approving its own.
  const writers = brands.filter((_, index) => claims[index]?.suggestion === suggestion);
  const isByOtherBrand = writers.length > 0 && !writers.includes(by.brand);
  const suggestionVerified =
    (suggestion !== undefined && isByOtherBrand && sitting.seating.kind === "independent") || undefined;
  const ruling = { outcome: "confirmed", by: by.name, reason: verdict.reason } as const;
  return ruled(sitting, { ...finding, ...claim, severity, suggestion, suggestionVerified }, ruling);
}

export function withVerdict(sitting: RoundContext, one: Case, verdict: Verdict, by: Model): Finding {
  const outcome = outcomeOf(one, verdict);
  if (outcome === "confirmed") return upheld(sitting, one, verdict, by);
  return ruled(sitting, one.finding, { outcome, by: by.name, reason: verdict.reason });
}

async function verifyOne(sitting: RoundContext, one: Case): Promise<Finding> {
  const stake = (model: Model) => one.brands.filter((brand) => brand === model.brand).length;
  const [model] = judgesOf(sitting, one.finding.path).toSorted((a, b) => stake(a) - stake(b));
  const verdict = model && (await hear(sitting, one, model));
  return verdict ? withVerdict(sitting, one, verdict, model) : one.finding;
}

/** The brand with the least stake in a finding tries to refute it. One that gets no ruling stays open, unverified. */
export async function verify(sitting: RoundContext, cases: Case[]): Promise<Finding[]> {
  if (cases.length > 0) sitting.progress("Verifying the findings");
  if (cases.length > mostCases) sitting.notes.add(`Only the first ${mostCases} findings went to Verify.`);
  const heard = await Promise.all(cases.slice(0, mostCases).map((one) => verifyOne(sitting, one)));
  const waiting = cases.slice(mostCases).map(({ finding }) => finding);
  return [...heard, ...waiting.filter((finding) => finding.severity === "high")];
}

/** Puts each finding in the place of the known one with its id. A refuted repeat leaves the known one as it was. */
export function merged(known: Finding[], heard: Finding[]): Finding[] {
  const findings = new Map(known.map((finding) => [finding.id, finding]));
  for (const finding of heard) {
    const old = findings.get(finding.id);
    const isRepeat =
      old?.state === "fixed" || (old?.ruling?.outcome === "confirmed" && old.severity !== finding.severity);
    if (!isRepeat || finding.state !== "rejected") findings.set(finding.id, finding);
  }
  return [...findings.values()];
}
