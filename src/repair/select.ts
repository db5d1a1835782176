import { digest } from "../core/digest.js";
import type { Acts } from "../core/repair.js";
import type { Model } from "../models/types.js";
import { inTurn } from "../panel/seats.js";
import { fence } from "../report/text.js";
import { fiveActs, letter } from "./acts.js";
import { diffOf, dossierOf } from "./dossier.js";
import { isCandidate, propose } from "./fixer.js";
import { attemptOf, type Candidate, type Ending, type Job, type Trial } from "./job.js";
import { filesOf } from "./patch.js";
import { account } from "./refine.js";
import { tryCandidate } from "./trial.js";

/** With fewer brands than candidates, these keep the candidates apart. */
const approaches = [
  "Write the most direct fix.",
  "Trace the failure back to where it starts, and fix it there.",
  "Look at how this code base handles the like elsewhere, and fix it that way.",
  "List the inputs that the obvious fix would get wrong, then write one that handles them.",
];

type Entry = Trial & { label: string };
type Contender = Entry & { candidate: Candidate };

const isVerified = (trial: Trial) => trial.score === 1;
const diffOfEntry = ({ candidate }: Contender) => diffOf(filesOf(candidate));

/** The candidates are written blind to each other. One that repeats another is not verified again. */
async function bestOfN(job: Job): Promise<Entry[]> {
  const count = job.config.repair.candidates;
  const tasks = inTurn(approaches, count);
  const proposals = await Promise.all(
    inTurn(job.fixers, count).map((fixer, at) => propose(job, fixer, tasks[at] ?? "")),
  );
  const tried = new Map<string, Promise<Entry>>();
  return Promise.all(
    proposals.map(async (proposal, index) => {
      const label = letter(index);
      if (!isCandidate(proposal)) return { ...proposal, label };
      const key = digest([...proposal.patch].sort());
      const twin = tried.get(key);
      if (twin)
        return twin.then(({ score, label: first }) => ({
          by: proposal.by,
          score,
          reason: `the same patch as ${first}`,
          label,
        }));
      const entry = tryCandidate(job, proposal).then((trial) => ({ ...trial, label }));
      tried.set(key, entry);
      return entry;
    }),
  );
}

async function judge(job: Job, contenders: Contender[]) {
  const stake = ({ brand }: Model) => contenders.filter(({ candidate }) => candidate.brands.includes(brand)).length;
  const [model] = job.critics.toSorted((a, b) => stake(a) - stake(b));
  if (!model || contenders.length < 2 || (await job.interrupted())) return undefined;
  const proposals = contenders.map((entry) => ({
    label: entry.label,
    diff: diffOfEntry(entry),
    standing: `${isVerified(entry) ? "Verified" : "Failed"}: ${entry.reason}`,
  }));
  return fiveActs(job, model, await dossierOf(job), proposals);
}

/** A synthesis earns no trust from its parts: it is verified like any candidate. */
async function synthesize(job: Job, fixer: Model, advice: string, contenders: Contender[]): Promise<Entry> {
  const parts = contenders.map((entry) => `Proposal ${entry.label}, not applied:\n${account(entry)}`);
  const proposal = await propose(job, fixer, `${parts.join("\n\n")}\n\nCombine them into one fix:\n${fence(advice)}`);
  return { ...(isCandidate(proposal) ? await tryCandidate(job, proposal) : proposal), label: "synthesis" };
}

/** The judge chooses only among the verified, and can veto one only with a citation. Otherwise the smallest wins. */
function choose(verified: Contender[], acts: Acts | undefined): Contender | undefined {
  const isFlawed = ({ label }: Entry) => acts?.reviews.some((review) => review.label === label && review.flaws[0]);
  const bySize = verified.toSorted((a, b) => diffOfEntry(a).length - diffOfEntry(b).length);
  return verified.find(({ label }) => label === acts?.choice) ?? bySize.find((entry) => !isFlawed(entry));
}

function rejectionOf(entry: Entry, acts: Acts | undefined): string {
  if (!isVerified(entry) || !entry.candidate) return entry.reason;
  const review = acts?.reviews.find(({ label }) => label === entry.label);
  return `verified, but not chosen: ${review?.flaws[0]?.problem || review?.rejection || "another is no larger"}`;
}

/** Best-of-N. The oracles rank first; the five acts sit only where they leave a choice, or nothing that passes. */
export async function select(job: Job): Promise<Ending> {
  job.progress(`SELECT among ${job.config.repair.candidates} candidates: ${job.target.title}`);
  const entries = await bestOfN(job);
  const lawful = entries.filter((entry): entry is Contender => entry.candidate !== undefined && !entry.refused);
  const verified = lawful.filter(isVerified);
  const contenders = verified.length > 0 ? verified : lawful;

  const judgement = await judge(job, contenders);
  const acts = judgement?.ok ? judgement.value : undefined;
  const [fixer] = job.fixers;
  const synthesis = acts?.synthesis && fixer ? [await synthesize(job, fixer, acts.synthesis, contenders)] : [];
  const winner = synthesis.find(isVerified) ?? choose(verified, acts);

  const attempts = [...entries, ...synthesis].map((entry) =>
    attemptOf(entry.label, entry === winner ? entry : { ...entry, reason: rejectionOf(entry, acts) }, entry === winner),
  );
  const note = judgement?.ok
    ? `${judgement.value.by} compared them: ${judgement.value.comparison}`
    : judgement?.problem;
  return { attempts, winner, stop: winner ? "target" : "no-convergence", notes: note ? [note] : [] };
}
