import { hasCommands } from "../config/schema.js";
import { changedLineCount } from "../core/change.js";
import type { FixOptions } from "../core/command.js";
import type { Finding, Proof } from "../core/finding.js";
import {
  emptyRepairRecord,
  plansIn,
  type Regime,
  type Repair,
  type RepairRecord,
  type Repairs,
} from "../core/repair.js";
import type { Patch } from "../core/sandbox.js";
import { keyHint } from "../models/choose.js";
import { debate } from "../models/debate.js";
import type { CommandResult } from "../oracles/commands.js";
import { regimeOf } from "../triage/regime.js";
import { knownFix, storeFinished } from "./candidates.js";
import { confine } from "./confine.js";
import { attemptOf, confirmAlreadyFixed, evaluate } from "./evaluate.js";
import { fixContext } from "./fix-context.js";
import { against, mergePatches, withPatch } from "./patch.js";
import { refine, selectBest } from "./strategies.js";
import { kindOfTarget, prepareRepair, sortTargets } from "./targets.js";
import type { RepairContext, RepairSubject, RepairTools, RunState, StrategyResult } from "./types.js";

export interface FixRequest extends FixOptions {
  targets: Finding[];
  /** What earlier runs left: the plans that wait, and the fixes that were finished. */
  record: RepairRecord;
  /** The fixes will be committed or applied, so those that were shown are used. */
  commit?: boolean;
  /** The run just before this one, where a person has approved its plans at the terminal. */
  approved?: Repairs;
  /** The results of the commands at the head, where they have already run outside the sandbox. */
  baseline?: CommandResult[];
}

const mostTargets = 10;

const notAttempted = (note?: string): StrategyResult => ({ attempts: [], notes: note ? [note] : [] });

/** Asking for a fix again approves the plans that wait, unless the person wants to be asked. */
function approvedPlans({ approved, debate, record }: FixRequest): RepairRecord["plans"] {
  if (approved) return plansIn(approved);
  return debate === "ask" ? [] : record.plans;
}

async function debatePlan(context: RepairContext, request: FixRequest) {
  const { target, change, config } = context;
  const files = change.files.filter(({ path }) => !target.path || path === target.path);
  const problem = {
    text: `${target.title}\n${target.detail}`,
    severe: target.blocking,
    files: change.files.length,
    lines: changedLineCount(files),
    setbacks: 0,
  };
  const cap = request.debate === "off" ? 0 : (request.debateMaxRounds ?? config.panel.debateMaxRounds);
  const topic = { subject: await fixContext(context), question: "How should this be fixed?", problem, cap };
  return debate(topic, { ...context, models: context.fixers });
}

/** A hard fix is debated first. If the models cannot agree on a plan, it is left to a person. */
async function fixWithModels(context: RepairContext, regime: Regime, request: FixRequest): Promise<StrategyResult> {
  if (context.fixers.length === 0)
    return notAttempted(`No model is at hand to write a fix. ${keyHint(context.authorship.brands)}`);
  const run = (plan?: string) => (regime === "SELECT" ? selectBest : refine)({ ...context, plan });
  const approved = approvedPlans(request).find(({ findingId }) => findingId === context.target.id)?.plan;
  if (approved) return { ...(await run(approved)), plan: approved };

  // A test settles sooner than a debate whether a fix is right, and needs no second brand.
  if (context.proof && request.debate !== "ask") return run();
  const { end, difficulty, decision, crux } = await debatePlan(context, request);
  if (end === "off" || end === "easy") return run();
  if (!decision) {
    const outcome = `This fix is hard (${difficulty}/10), and the debate ended without a plan (${end}).`;
    return notAttempted(
      [outcome, crux && `The open question: ${crux}`, "`--debate=off` tries anyway."].filter(Boolean).join(" "),
    );
  }
  const { plan } = decision;
  return request.debate === "ask" ? { ...notAttempted(), plan, waiting: true } : { ...(await run(plan)), plan };
}

async function attemptFix(context: RepairContext, regime: Regime, request: FixRequest): Promise<StrategyResult> {
  if (regime === "DEFER") return notAttempted(context.whyUnverifiable);
  const known = await knownFix(context, request.record);
  const note = context.edited && !known && (await confirmAlreadyFixed(context));
  if (note) return { ...notAttempted(note), alreadyFixed: true };
  if (!known) return fixWithModels(context, regime, request);
  const first = await evaluate(context, known);
  if (first.score === 1) return { attempts: [attemptOf(first, true)], notes: [], stop: "target", winner: first };
  const rest = await fixWithModels(context, regime, request);
  return { ...rest, attempts: [attemptOf(first, false), ...rest.attempts] };
}

/** `commands` are the commands' results with the fix, and `test` is the one that shows the target to be gone. */
type RepairStep = { repair: Repair; commands?: CommandResult[]; test?: Proof };

/** What did not get to check a fix. */
function unchecked({ config, whyNotRun, differences }: RunState, commands: CommandResult[] = []): string[] {
  if (whyNotRun) return hasCommands(config) ? [`The project's commands were not run with this fix: ${whyNotRun}`] : [];
  return commands.flatMap(({ name, passed }) => (passed ? [] : (differences[name] ?? [])));
}

async function repairOne(run: RunState, target: Finding, request: FixRequest): Promise<RepairStep> {
  const earlier = request.approved?.repairs.find((each) => each.target.id === target.id);
  if (earlier?.outcome === "deferred") return { repair: earlier };
  const context = await prepareRepair(run, target);
  if (!context) return { repair: { target, outcome: "cured", attempts: [], notes: [] } };
  const notes = context.note ? [context.note] : [];
  if (context.gone) return { repair: { target, outcome: "cured", attempts: [], notes }, test: target.proof };

  const route = regimeOf(context.kind, context.verifier, context.config);
  const { winner, waiting, alreadyFixed, ...rest } = await attemptFix(context, route.regime, request);
  const result = { ...rest, notes: [...notes, ...rest.notes] };
  if (alreadyFixed) return { repair: { ...result, target, outcome: "cured" } };
  if (!winner?.candidate) return { repair: { ...result, target, route, outcome: waiting ? "planned" : "deferred" } };
  const { candidate, approvedBy, reviewer, verifiedBy = [], commands, withTest, note } = winner;
  const fix = { ...candidate, ...withTest, approvedBy, reviewer, verifiedBy };
  result.notes.push(...(note ? [note] : []), ...unchecked(run, commands));
  return { repair: { ...result, target, route, outcome: "fixed", fix }, commands, test: context.proof };
}

/** Repairs the targets one after another, each on top of the fixes kept so far. */
async function repairAll(subject: RepairSubject, request: FixRequest, tools: RepairTools): Promise<Repairs> {
  const { reader: head, config } = subject;
  const { sandbox, budget } = tools;
  // Fixes that were finished earlier go first, as they were made without the others.
  const isFinished = ({ id }: Finding) =>
    Number(!!request.record.finished?.fixes.some(({ findingId }) => findingId === id));
  const targets = sortTargets(request.targets)
    .slice(0, mostTargets)
    .sort((a, b) => isFinished(b) - isFinished(a));
  const repairs: Repair[] = [];
  let kept: Patch = new Map();
  const keptTests: Proof[] = [];
  const known = request.baseline;
  const confinement = await confine(targets.length > 0 ? sandbox : undefined, { config, scrub: budget.scrub, known });
  let { baseline } = confinement;

  for (const target of targets) {
    if (await tools.interrupted()) break;
    const keptBrands = repairs.flatMap(({ fix }) => fix?.brands ?? []);
    const proved = [...kept.keys()].filter((path) =>
      repairs.every(({ target, fix }) => !fix?.patch.has(path) || kindOfTarget(target) === "proof"),
    );
    const state = { head, reader: withPatch(head, kept), kept, keptBrands, keptTests, proved, baseline };
    const run = { ...subject, ...tools, ...confinement, ...state };
    const { repair, commands, test } = await repairOne(run, target, request);
    repairs.push(repair);
    kept = repair.fix ? mergePatches(kept, repair.fix.patch) : kept;
    baseline = commands ?? baseline;
    if (test) keptTests.push(test);
  }
  const { patch, before: originals } = await against(head, kept);
  return { repairs, patch, originals, untried: request.targets.length - repairs.length };
}

/** `fix`, for a branch or a pull request. It writes nothing anywhere: the caller delivers the fixes and saves `record`. */
export async function fixFindings(subject: RepairSubject, request: FixRequest, tools: RepairTools) {
  // To ask for a fix again is to ask for another, unless that goes on with a plan.
  const record = request.commit || request.record.plans.length > 0 ? request.record : emptyRepairRecord;
  const repairs = await repairAll(subject, { ...request, record }, tools);
  // A plan waits until a run has tried its finding.
  const triedIds = repairs.repairs.map(({ target }) => target.id);
  const untried = request.record.plans.filter(({ findingId }) => !triedIds.includes(findingId));
  const plans = [...untried, ...plansIn(repairs)];
  return { repairs, record: { plans, finished: storeFinished(repairs, subject.change, request.record) } };
}
