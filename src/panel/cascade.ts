import type { Finding } from "../core/finding.js";
import { byDebate, type PanelRecord } from "../core/panel-record.js";
import { whyStop } from "../core/stop.js";
import { autonomyThreshold, isUnsettled, scoreOf, undismissed } from "../gate/autonomy.js";
import { brandsOf, inTurn } from "../models/choose.js";
import { stopReasonTexts, limitsOf } from "../models/consult.js";
import type { Model } from "../models/types.js";
import { plural } from "../text/words.js";
import { tryCases } from "./adjudicate.js";
import { isBlocked, judgesOf, standing, type RoundContext } from "./context.js";
import { isReadable } from "./parts.js";
import { caseOf, tally } from "./tally.js";
import { canAfford, discover, withReadings, type Critic, type Reading } from "./trio.js";
import { hear, merged, ruled, upheld, withVerdict, type Verdict } from "./verify.js";

const roles = {
  specialist: "Bring deep knowledge of this language and these libraries, and of how they surprise people.",
  empiricist: "Believe only what you can trace with concrete values.",
  "first-principles thinker": "Work out what this code must guarantee, then whether it does.",
  "pattern matcher": "Compare it with the bugs that code of this shape usually has.",
  "red team": "Try to make it fail on purpose.",
  skeptic: "Doubt every assumption, the reviewers' too.",
  pragmatist: "Ask what will really happen in production, and how often.",
  "compliance reviewer": "Hold it to the maintainers' guidelines and to the contracts it must keep.",
  strategist: "Look at what it commits the project to, and at what cannot be undone.",
  "cost analyst": "Count what it spends in time, memory and calls as its input grows.",
  "user advocate": "Take the side of those who depend on today's behaviour.",
  "devil's advocate": "Make the best case against the obvious answer before you give yours.",
};

const rule = { cap: 7, target: autonomyThreshold, stagnation: { gain: 0.05, rounds: 2 } };

interface Vote {
  id: string;
  model: Model;
  verdict: Verdict;
}

interface Attempts {
  record: PanelRecord;
  readings: Reading[];
  votes: Vote[];
}

const unknownFiles = ({ files }: RoundContext, { read, lacking = [] }: PanelRecord) =>
  files.filter(({ key }) => !read.includes(key) || lacking.includes(key));

const unsettled = ({ dismissed }: RoundContext, { findings }: PanelRecord) =>
  undismissed(findings, dismissed).filter(isUnsettled);

/** It is spent only where full knowledge and certainty are both within reach and enough. */
function isWorthwhile(sitting: RoundContext, record: PanelRecord): boolean {
  const { clears, factors } = standing(sitting, record);
  if (clears || sitting.seating.kind === "advice" || isBlocked(sitting, record.findings)) return false;
  const files = unknownFiles(sitting, record);
  const findings = unsettled(sitting, record);
  const work = [...files, ...findings];
  return (
    work.length > 0 &&
    work.every(({ path }) => judgesOf(sitting, path).length > 0) &&
    files.every(isReadable) &&
    findings.every(({ ruling }) => ruling?.by !== byDebate) &&
    scoreOf({ ...factors, knowledge: 1, certainty: 1 }) >= autonomyThreshold
  );
}

const isSure = ({ verdict }: Vote) => verdict.verdict !== "unsure";
const wouldBlock = ({ verdict }: Vote) => verdict.verdict === "confirmed" && verdict.severity === "high";

/** Two roles that are sure, of two brands where there are two, and none that is sure of the opposite. */
function decidingVote(votes: Vote[], judges: Model[]): Vote | undefined {
  const sure = votes.filter(isSure);
  const isIndependent = brandsOf(sure.map(({ model }) => model)).length >= Math.min(2, brandsOf(judges).length);
  if (sure.length < 2 || !isIndependent || new Set(sure.map(wouldBlock)).size > 1) return undefined;
  // What one of them found real but minor is still reported.
  return sure.findLast(({ verdict }) => verdict.verdict === "confirmed") ?? sure.at(-1);
}

/** An unverified finding takes one ruling, as in Verify. A contested one takes two. */
async function ruleOn(sitting: RoundContext, finding: Finding, critic: Critic, earlier: Vote[]) {
  const judges = judgesOf(sitting, finding.path);
  const own = earlier.filter(({ id }) => id === finding.id);
  const candidates = judges.includes(critic.model) ? [critic.model, ...judges] : judges;
  const model = candidates.find(({ brand }) => own.every((vote) => vote.model.brand !== brand)) ?? candidates[0];
  const one = caseOf(finding);
  const verdict = model && (await hear(sitting, one, model, critic.task));
  if (!verdict) return [];
  const vote = { id: finding.id, model, verdict };
  if (!finding.ruling) return [{ vote, finding: withVerdict(sitting, one, verdict, model) }];
  const deciding = decidingVote([...own, vote], judges);
  if (!deciding) return [{ vote, finding }];
  if (deciding.verdict.verdict === "confirmed")
    return [{ vote, finding: upheld(sitting, one, deciding.verdict, deciding.model) }];
  const refuted = { outcome: "refuted", by: deciding.model.name, reason: deciding.verdict.reason } as const;
  return [{ vote, finding: ruled(sitting, finding, refuted) }];
}

async function attempt(
  sitting: RoundContext,
  critic: Critic,
  { record, readings, votes }: Attempts,
): Promise<Attempts> {
  const [found, ...answers] = await Promise.all([
    discover(sitting, [critic], unknownFiles(sitting, record)),
    ...unsettled(sitting, record).map((finding) => ruleOn(sitting, finding, critic, votes)),
  ]);
  const rulings = answers.flat();
  const known = merged(
    record.findings,
    rulings.map(({ finding }) => finding),
  );
  const findings = merged(known, await tryCases(sitting, tally(found.raised, known, sitting.dismissed)));
  const all = [...readings, ...found.readings];
  return {
    record: withReadings(sitting, { ...record, findings }, all),
    readings: all,
    votes: [...votes, ...rulings.map(({ vote }) => vote)],
  };
}

/** One new role at a time reads what is unread and rules on what is unsettled, until the stop rule ends it. */
export async function cascade(sitting: RoundContext, record: PanelRecord, readings: Reading[]): Promise<PanelRecord> {
  if (!isWorthwhile(sitting, record)) return record;
  sitting.progress("Asking further reviewers");
  const hasAnswered = ({ brand }: { brand: string }) => Number(readings.some((reading) => reading.brand === brand));
  const bench = sitting.seating.bench.toSorted((a, b) => hasAnswered(b) - hasAnswered(a));
  const pool = Object.entries(roles);
  const critics = inTurn(bench, pool.length).flatMap((model) =>
    pool.splice(0, 1).map(([role, stance]) => ({ model, role, task: `You are the ${role}. ${stance}` })),
  );

  const scores: number[] = [];
  let state: Attempts = { record, readings, votes: [] };
  for (const critic of critics) {
    const { score, clears } = standing(sitting, state.record);
    // A high score is not the target while the change is not covered.
    scores.push(clears ? score : Math.min(score, autonomyThreshold - 0.01));
    const limits = await limitsOf(sitting);
    const end = whyStop(rule, {
      ...limits,
      scores,
      outOfTokens: limits.outOfTokens || !canAfford(sitting, unknownFiles(sitting, state.record)),
      agreed: isBlocked(sitting, state.record.findings),
      deferred: scores.length > 2 && state.votes.length > 1 && state.votes.every((vote) => !isSure(vote)),
    });
    if (end) {
      sitting.notes.add(`The cascade stopped after ${plural(scores.length - 1, "attempt")}: ${stopReasonTexts[end]}.`);
      break;
    }
    state = await attempt(sitting, critic, state);
  }
  return state.record;
}
