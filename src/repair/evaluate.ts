import { z } from "zod";
import { changedFile, type ChangedFile, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import type { Attempt, Fix } from "../core/repair.js";
import type { Patch } from "../core/sandbox.js";
import { unsteadySide } from "../core/steady.js";
import { independentOf } from "../models/choose.js";
import { consult, need, needRule } from "../models/consult.js";
import { dataRule } from "../models/prompt.js";
import { commandId, runCommands, tailOf, type CommandName, type CommandResult } from "../oracles/commands.js";
import { runOracles } from "../oracles/scan.js";
import { syntaxErrorId } from "../oracles/lint/index.js";
import { baseText } from "../oracles/texts.js";
import { isCandidate } from "./candidates.js";
import { diffOf, fixContext, logCharacters } from "./fix-context.js";
import { leanFault } from "./lean.js";
import { missingInPatch } from "./missing.js";
import { filesOf, mergePatches, withPatch } from "./patch.js";
import { brokenRule } from "./rules.js";
import type { Candidate, Evaluation, RepairContext, RunState } from "./types.js";

type CheckResult = Omit<Evaluation, "label" | "by" | "candidate">;

const refuse = (reason: string): CheckResult => ({ score: 0, refused: true, reason });

/** The built-in oracles on one diff. `reader` shows the files after it. */
const scanDiff = ({ policy, env }: RunState, files: ChangedFile[], reader: Reader) =>
  runOracles({ change: { files, commits: [], steps: [], gaps: [] }, policy, reader, reports: [], env });

/** The findings like `target` that its file would have with `patch` pushed. Ids shift among identical findings, so titles count too. */
export async function findingsLike(run: RunState, target: Finding, patch: Patch): Promise<Finding[]> {
  const file = run.change.files.find(({ path }) => path === target.path);
  const head = (await run.head.read([target.path])).get(target.path);
  if (!file || head === undefined) return [];
  const base = file.status === "added" ? "" : (baseText(file, head) ?? "");
  const text = patch.get(file.path);
  const patched = text === undefined ? file : changedFile({ ...file, hunks: diffTexts(base, text) });
  const { findings } = await scanDiff(run, [patched], withPatch(run.head, patch));
  // A syntax error's id changes with every edit of its file, and another syntax error is no fix.
  const sameId = target.id === syntaxErrorId(file) ? syntaxErrorId(patched) : target.id;
  return findings.filter(
    ({ id, source, title }) => source === target.source && (id === sameId || title === target.title),
  );
}

const runWithPatch = async ({ sandbox, config, budget, kept }: RunState, patch: Patch, commands = config.commands) =>
  sandbox ? runCommands(sandbox, { ...config, commands }, budget.scrub, mergePatches(kept, patch)) : [];

/** Runs one command again, after the `compile` that it may need. */
export async function commandPasses(run: RunState, name: CommandName, patch: Patch = new Map()): Promise<boolean> {
  const commands = { ...run.config.commands, test: undefined, lint: undefined, [name]: run.config.commands[name] };
  return (await runWithPatch(run, patch, commands)).at(-1)?.passed === true;
}

/** Why one pass does not show that `patch` fixed a command: it must pass again with the patch, and fail again without. */
async function whyInconclusive(run: RunState, name: CommandName, patch: Patch): Promise<string | undefined> {
  const side = await unsteadySide((patched) => commandPasses(run, name, patched ? patch : undefined));
  const how = side === "with" ? "passed and then failed with this patch" : "also passes without this patch";
  return side && `the ${name} command is flaky: it ${how}`;
}

/** How many failures a runner's last summary counts. This only ranks the rounds: the exit code alone verifies. */
function failureCount({ output }: CommandResult): number | undefined {
  const summaries = [...output.matchAll(/\b(\d+) (?:failed|failing|errors?)\b|(?:^[#ℹ] fail |\bfailures=)(\d+)/gm)];
  const last = summaries.findLast((match) => Number(match[1] ?? match[2]) > 0);
  return last && Number(last[1] ?? last[2]);
}

/** The share of a command's failures that are gone; below 0 where it got worse. */
function progressOf(before: CommandResult | undefined, after: CommandResult): number {
  if (after.passed) return 1;
  if (!before || before.passed) return -1;
  const [was, is] = [failureCount(before), failureCount(after)];
  return was && is ? Math.max(-1, 1 - is / was) : 0;
}

async function checkDiff(context: RepairContext, candidate: Candidate): Promise<CheckResult | undefined> {
  const files = filesOf(candidate);
  const rule = brokenRule(files, context);
  if (rule) return refuse(`it ${rule}`);
  const missed = context.missing && missingInPatch(files, context.missing);
  if (missed) return refuse(`it edits the use of ${missed}, so the command may fail only in Converge's copy`);

  const reader = withPatch(context.reader, candidate.patch);
  const { findings, unscanned, signOffPaths, redact } = await scanDiff(context, files, reader);
  const diff = diffOf(files);
  // A fix is shown with the lines around it, and a model may copy a redaction back into the code.
  if (/^\+.*\[redacted\]/m.test(diff) || redact(await context.budget.scrub(diff)) !== diff)
    return refuse("its diff holds a secret");
  if (signOffPaths[0])
    return refuse(`it touches ${signOffPaths[0].path} (${signOffPaths[0].why}), which is for a person to change`);
  if (unscanned[0]) return refuse(`it could not be scanned: ${unscanned[0]}`);
  const worse = findings.find((finding) => finding.blocking);
  return worse && { score: -1, reason: `it adds a finding in ${worse.path}: ${worse.title}` };
}

async function checkByModel(context: RepairContext, candidate: Candidate): Promise<CheckResult> {
  const { approvedBy, reviewer } = candidate;
  const result = approvedBy
    ? { score: 1, reason: "it is approved", verifiedBy: approvedBy, reviewer }
    : await askVerifier(context, candidate);
  return { ...result, approvedBy: result.verifiedBy };
}

async function checkByOracle(context: RepairContext, { patch }: Candidate): Promise<CheckResult> {
  const { target, kept } = context;
  const before = await findingsLike(context, target, kept);
  const after = await findingsLike(context, target, mergePatches(kept, patch));
  if (after.length >= before.length) return { score: 0, reason: `the ${target.source} oracle still finds it` };
  return { score: 1, reason: "the finding is gone", verifiedBy: [`the ${target.source} oracle`] };
}

/** Whether the target itself is gone. Commands that passed before say nothing about that. */
async function checkTarget(
  context: RepairContext,
  candidate: Candidate,
  commands: CommandResult[],
): Promise<CheckResult> {
  const own = commands.find(({ name }) =>
    context.kind === "proof" ? name === "compile" : commandId(name) === context.target.id,
  );
  if (own && !own.passed) {
    const count = failureCount(own);
    return {
      score: progressOf(context.baseline[commands.indexOf(own)], own),
      reason: `${own.name} still fails${count ? ` (${count} failing)` : `: it ${own.ending}`}`,
      feedback: tailOf(own.output, logCharacters),
    };
  }
  const fault = commands[0]?.passed && (await leanFault(context, candidate));
  if (fault) return refuse(`it ${fault}`);
  if (context.verifier === "brand") return checkByModel(context, candidate);
  if (!own) return checkByOracle(context, candidate);
  if (context.kind === "proof") {
    const verifiedBy = [`Lean, through \`${own.command}\`: the same statement, with no \`sorry\` and no new axiom`];
    return { score: 1, reason: "Lean accepts the proof", verifiedBy };
  }
  const doubt = await whyInconclusive(context, own.name, candidate.patch);
  if (doubt) return { ...refuse(doubt), flaky: true };
  return { score: 1, reason: `${own.name} passes`, verifiedBy: [`\`${own.command}\`, which passes`] };
}

async function checkCandidate(context: RepairContext, candidate: Candidate): Promise<CheckResult> {
  const fault = await checkDiff(context, candidate);
  if (fault) return fault;

  const commands = await runWithPatch(context, candidate.patch);
  const worse = commands.find((after, index) => progressOf(context.baseline[index], after) < 0);
  if (worse) {
    const reason = `it regresses the ${worse.name} command`;
    return { score: -1, reason, feedback: tailOf(worse.output, logCharacters) };
  }

  const result = await checkTarget(context, candidate, commands);
  const stillPassing = commands.filter(({ passed }, index) => passed && context.baseline[index]?.passed);
  const also = stillPassing.map(({ command }) => `\`${command}\` still passes`);
  return { ...result, commands, verifiedBy: result.verifiedBy && [...result.verifiedBy, ...also] };
}

/** Verifies a candidate, cheapest first: the rules, the built-in oracles, the commands, and only then another brand. */
export async function evaluate(context: RepairContext, candidate: Candidate | Evaluation): Promise<Evaluation> {
  if (!isCandidate(candidate)) return candidate;
  const result = await checkCandidate(context, candidate).catch((error: unknown) => {
    if (error instanceof ConvergeError) return refuse(error.message);
    throw error;
  });
  return { ...result, label: candidate.label, by: candidate.by, candidate };
}

const verifierRules = `Another model wrote a patch for a defect in a pull request. No test can tell whether it works, \
so you decide, and what you accept is offered to the author as verified. ${dataRule}

Trace the stated failure through the patched code, step by step. Then look for what the patch breaks: other callers, \
other inputs, the change's own intent. Trust the code, not its comments.
reason: the fact in the code that decides it, in one or two sentences.
verdict: "cures" only if the failure can no longer happen and nothing else breaks. "fails" if it remains or is only \
hidden, or if the patch does harm or unrelated work. "unsure" if the code cannot settle it.
${needRule}`;

const VerifierAnswer = z.object({ reason: z.string(), verdict: z.enum(["cures", "fails", "unsure"]), need });

/** Asks a brand that had no part in the patch whether it works. */
async function askVerifier(
  context: RepairContext,
  fix: Pick<Fix, "before" | "patch" | "brands">,
): Promise<CheckResult> {
  const [critic] = independentOf(context.critics, fix.brands);
  if (!critic) return { score: 0, reason: "no other brand is at hand to verify it" };
  const opinion = await consult({ ...context, reader: withPatch(context.reader, fix.patch) }, critic, {
    name: "verify_fix",
    system: verifierRules,
    context: await fixContext(context),
    task: `The patch:\n${diffOf(filesOf(fix))}`,
    schema: VerifierAnswer,
  });
  if (!opinion.ok) return { score: 0, reason: `it is unverified: ${opinion.problem}` };
  const { verdict, reason } = opinion.value;
  if (verdict !== "cures") return { score: 0, reason: `${critic.name} did not accept it: ${reason}` };
  const verifiedBy = [`${critic.name}, another brand, by reading it (no oracle can tell)`];
  return { score: 1, reason, verifiedBy, reviewer: critic.name };
}

/** Asks a model whether the kept fixes cover this target too. If they do, gives the note that says so. */
export async function confirmAlreadyFixed(context: RepairContext): Promise<string | undefined> {
  const before = await context.head.read([...context.kept.keys()]);
  const { verifiedBy } = await askVerifier(context, { before, patch: context.kept, brands: context.keptBrands });
  return verifiedBy && `An earlier fix cured it. Verified by ${verifiedBy.join("; ")}.`;
}

export function attemptOf({ label, by, score, reason, refused, isRepeat }: Evaluation, kept: boolean): Attempt {
  return { label, by, score, reason, isRepeat, outcome: kept ? "kept" : refused ? "refused" : "dropped" };
}
