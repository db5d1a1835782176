import { digest } from "../core/digest.js";
import type { Acts } from "../core/repair.js";
import { whyStop } from "../core/stop.js";
import { inTurn } from "../models/choose.js";
import { limitsOf } from "../models/consult.js";
import type { Model } from "../models/types.js";
import { fence } from "../text/escape.js";
import { fiveActs, letter } from "./acts.js";
import { diffOf, dossierOf } from "./fix-context.js";
import { isCandidate, propose } from "./fixer.js";
import { attemptOf, type Candidate, type Ending, type Job, type Trial } from "./job.js";
import { filesOf } from "./patch.js";
import { account, failedAttempt, lastOutput } from "./refine.js";
import { tryCandidate } from "./trial.js";
import { curedByEarlierFix } from "./verifier.js";

/** With fewer brands than candidates, these keep the candidates apart. */
const approaches = [
  "Write the most direct fix.",
  "Trace the failure back to where it starts, and fix it there.",
  "Look at how this code base handles the like elsewhere, and fix it that way.",
  "List the inputs that the obvious fix would get wrong, then write one that handles them.",
];

const mostRetries = 2;

type Entry = Trial & { label: string };
type Contender = Entry & { candidate: Candidate };

const isVerified = (trial: Trial) => trial.score === 1;
const keyOf = ({ patch }: Candidate) => digest([...patch].sort());
const diffOfEntry = ({ candidate }: Contender) => diffOf(filesOf(candidate));

/** The candidates are written blind to each other. One that repeats another is not verified again. */
async function bestOfN(job: Job, first?: Candidate | Trial): Promise<Entry[]> {
  const count = job.config.repair.candidates;
  const tasks = inTurn(approaches, count);
  const proposals = await Promise.all(
    inTurn(job.fixers, count).map(async (fixer, at) => (at === 0 && first) || propose(job, fixer, tasks[at] ?? "")),
  );
  const writersOf = (key: string) =>
    proposals.filter(isCandidate).flatMap((each) => (keyOf(each) === key ? each.brands : []));
  const tried = new Map<string, Promise<Entry>>();
  return Promise.all(
    proposals.map(async (proposal, index) => {
      const label = letter(index);
      if (!isCandidate(proposal)) return { ...proposal, label };
      const key = keyOf(proposal);
      const twin = tried.get(key);
      if (twin)
        return twin.then(({ score, label: first }) => ({
          by: proposal.by,
          score,
          reason: `the same patch as ${first}`,
          label,
        }));
      const brands = [...new Set(writersOf(key))];
      const entry = tryCandidate(job, { ...proposal, brands }).then((trial) => ({ ...trial, label }));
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
    standing: `Verified: ${entry.reason}`,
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

/** Where no candidate holds, the fixers take turns to try again, and now they see why each one failed. */
async function retry(job: Job, entries: Entry[]): Promise<Entry[]> {
  const retries: Entry[] = [];
  const rule = { cap: Math.min(mostRetries, job.config.repair.maxRounds - 1), target: 1 };
  for (;;) {
    const all = [...entries, ...retries];
    const failures = all.filter(({ candidate, refused }) => candidate ?? refused);
    const deferred =
      failures.length === 0 || all.some(({ flaky }) => flaky) || retries.some(({ declined }) => declined);
    const scores = [0, ...retries.map(({ score }) => score)];
    const fixer = inTurn(job.fixers, scores.length).at(-1);
    if (!fixer || whyStop(rule, { scores, deferred, ...(await limitsOf(job)) })) return retries;

    const label = `retry ${scores.length}`;
    job.progress(`SELECT ${label}: ${job.target.title}`);
    const proposal = await propose(
      job,
      fixer,
      [...failures.slice(-4).map(failedAttempt), "Write the fix."].join("\n\n"),
    );
    // A verifier that is asked twice about one patch may say yes by chance.
    const twin =
      isCandidate(proposal) && all.find(({ candidate }) => candidate && keyOf(candidate) === keyOf(proposal));
    if (twin) return [...retries, { by: proposal.by, score: 0, reason: `the same patch as ${twin.label}`, label }];
    retries.push({ ...(isCandidate(proposal) ? await tryCandidate(job, proposal) : proposal), label });
  }
}

/** Best-of-N. The oracles rank first; the five acts sit only where they leave a choice. */
export async function select(job: Job): Promise<Ending> {
  job.progress(`SELECT among ${job.config.repair.candidates} candidates: ${job.target.title}`);
  const [fixer] = job.fixers;
  // An earlier fix may have cured this from elsewhere, and one fixer is enough to notice.
  const mayBeCured = job.verifier === "brand" && job.kept.size > 0 && !job.edited;
  const first = mayBeCured && fixer ? await propose(job, fixer, approaches[0] ?? "") : undefined;
  const cure = first && !isCandidate(first) && (await curedByEarlierFix(job));
  if (cure) return { attempts: [], notes: [cure], cured: true };

  const entries = await bestOfN(job, first);
  if (!entries.some(isVerified)) entries.push(...(await retry(job, entries)));
  const verified = entries.filter((entry): entry is Contender => entry.candidate !== undefined && isVerified(entry));

  const judgement = await judge(job, verified);
  const acts = judgement?.ok ? judgement.value : undefined;
  const synthesis = acts?.synthesis && fixer ? [await synthesize(job, fixer, acts.synthesis, verified)] : [];
  const flaky = [...entries, ...synthesis].some((entry) => entry.flaky);
  const winner = flaky ? undefined : (synthesis.find(isVerified) ?? choose(verified, acts));

  const attempts = [...entries, ...synthesis].map((entry) =>
    attemptOf(entry.label, entry === winner ? entry : { ...entry, reason: rejectionOf(entry, acts) }, entry === winner),
  );
  const note = judgement?.ok
    ? `${judgement.value.by} compared them: ${judgement.value.comparison}`
    : judgement?.problem;
  const notes = note ? [note] : [];
  if (winner) return { attempts, notes, winner, stop: "target" };
  return { attempts, notes, stop: flaky ? "flaky" : "no-convergence", output: lastOutput(entries) };
}
