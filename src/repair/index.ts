import { changedLineCount } from "../core/change.js";
import type { RepairRecord } from "../core/repair-record.js";
import type { Finding } from "../core/finding.js";
import type { Repair, Repairs } from "../core/repair.js";
import type { Patch } from "../core/sandbox.js";
import { keyHint } from "../models/choose.js";
import { runCommands, type CommandResult } from "../oracles/commands.js";
import { debate } from "../models/debate.js";
import { regimeOf } from "../triage/regime.js";
import { dossierOf } from "./fix-context.js";
import { attemptOf, type Ending, type Job, type Subject, type Tools, type Trial } from "./job.js";
import { knownFix } from "./known.js";
import { stacked, withPatch } from "./patch.js";
import { refine } from "./refine.js";
import { select } from "./select.js";
import { jobFor, type Site } from "./pick-verifier.js";
import { inOrder, kindOfTarget } from "./targets.js";
import { tryCandidate } from "./trial.js";
import { curedByEarlierFix } from "./verifier.js";

export interface Order {
  targets: Finding[];
  debate: "auto" | "ask" | "off";
  debateMaxRounds?: number;
  /** What an earlier `ask` left: its fixes, and the plans that it put to a person. Asking again is their go-ahead. */
  record: RepairRecord;
  /** What that run gave up on, where this one follows it at once. */
  deferred?: Repair[];
  /** How the commands end at the head, where they have already run. */
  baseline?: CommandResult[];
}

type Work = Ending & Pick<Repair, "plan"> & { waiting?: boolean };

const mostTargets = 10;

const handOver = (note?: string): Work => ({ attempts: [], notes: note ? [note] : [] });

async function holdDebate(job: Job, order: Order) {
  const { target, change, config } = job;
  const files = change.files.filter(({ path }) => !target.path || path === target.path);
  const problem = {
    text: `${target.title}\n${target.detail}`,
    severe: target.blocking,
    files: change.files.length,
    lines: changedLineCount(files),
    setbacks: 0,
  };
  const cap = order.debate === "off" ? 0 : (order.debateMaxRounds ?? config.panel.debateMaxRounds);
  const motion = { subject: await dossierOf(job), question: "How should this be fixed?", problem, cap };
  return debate(motion, { ...job, models: job.fixers });
}

/** A hard fix is debated first. Speakers who cannot agree hand it to a person. */
async function withModels(job: Job, regime: "REFINE" | "SELECT", order: Order): Promise<Work> {
  if (job.fixers.length === 0) return handOver(`No model is at hand to write a fix. ${keyHint(job.authorship.brands)}`);
  const run = (plan?: string) => (regime === "SELECT" ? select({ ...job, plan }) : refine({ ...job, plan }));
  const approved = order.record.plans.find(({ findingId }) => findingId === job.target.id)?.plan;
  if (approved) return { ...(await run(approved)), plan: approved };

  const { end, difficulty, decision, crux } = await holdDebate(job, order);
  if (end === "off" || end === "easy") return run();
  if (!decision) {
    const outcome = `This fix is hard (${difficulty}/10), and the debate ended without a plan (${end}).`;
    return handOver(
      [outcome, crux && `The open question: ${crux}`, "`--debate=off` tries anyway."].filter(Boolean).join(" "),
    );
  }
  const { plan } = decision;
  return order.debate === "ask" ? { ...handOver(), plan, waiting: true } : { ...(await run(plan)), plan };
}

async function work(job: Job, regime: "REFINE" | "SELECT", order: Order): Promise<Work> {
  const cure = job.edited && (await curedByEarlierFix(job));
  if (cure) return { ...handOver(cure), cured: true };
  const known = await knownFix(job, order.record);
  const trial = known && (await tryCandidate(job, known.candidate));
  const first = trial ? [attemptOf(known.label, trial, trial.score === 1)] : [];
  if (trial?.score === 1) return { attempts: first, notes: [], stop: "target", winner: trial };
  const rest = await withModels(job, regime, order);
  return { ...rest, attempts: [...first, ...rest.attempts] };
}

async function repairOne(site: Site, target: Finding, order: Order): Promise<{ repair: Repair; winner?: Trial }> {
  const deferred = order.deferred?.find((earlier) => earlier.target.id === target.id);
  if (deferred) return { repair: deferred };
  const job = await jobFor(site, target);
  if (!job) return { repair: { target, outcome: "cured", attempts: [], notes: [] } };

  const route = regimeOf(job.kind, job.verifier, job.config);
  const { winner, waiting, cured, ...told } =
    route.regime === "DEFER" ? handOver(job.lack) : await work(job, route.regime, order);
  if (cured) return { repair: { ...told, target, outcome: "cured" } };
  if (!winner?.candidate) return { repair: { ...told, target, route, outcome: waiting ? "planned" : "deferred" } };
  const { patch, before, summary, brands } = winner.candidate;
  const fix = { patch, before, summary, brands, approvedBy: winner.approvedBy, verifiedBy: winner.verifiedBy ?? [] };
  return { repair: { ...told, target, route, outcome: "fixed", fix }, winner };
}

/** Repairs the targets one after another, each on top of the fixes kept so far. It writes nothing anywhere. */
export async function repair(subject: Subject, order: Order, tools: Tools): Promise<Repairs> {
  const { reader: head, sandbox } = tools;
  // Fixes that were finished earlier go first, as they were made without the others.
  const isFinished = ({ id }: Finding) =>
    Number(!!order.record.finished?.fixes.some(({ findingId }) => findingId === id));
  const targets = inOrder(order.targets)
    .slice(0, mostTargets)
    .sort((a, b) => isFinished(b) - isFinished(a));
  const repairs: Repair[] = [];
  let kept: Patch = new Map();
  let baseline =
    order.baseline ??
    (sandbox && targets.length > 0 ? await runCommands(sandbox, subject.config, tools.budget.scrub) : []);

  for (const target of targets) {
    if (await tools.interrupted()) break;
    const keptBrands = repairs.flatMap(({ fix }) => fix?.brands ?? []);
    const proved = [...kept.keys()].filter((path) =>
      repairs.every(({ target, fix }) => !fix?.patch.has(path) || kindOfTarget(target) === "proof"),
    );
    const site = { ...subject, ...tools, head, reader: withPatch(head, kept), kept, keptBrands, proved, baseline };
    const { repair, winner } = await repairOne(site, target, order);
    repairs.push(repair);
    kept = repair.fix ? stacked(kept, repair.fix.patch) : kept;
    baseline = winner?.commands ?? baseline;
  }
  return {
    repairs,
    patch: kept,
    originals: await head.read([...kept.keys()]),
    untried: order.targets.length - repairs.length,
  };
}
