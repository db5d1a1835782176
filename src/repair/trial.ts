import type { ChangedFile } from "../core/change.js";
import { ConvergeError } from "../core/errors.js";
import { commandId, runCommands, tailOf, type CommandResult } from "../oracles/commands.js";
import { diffOf, logCharacters } from "./fix-context.js";
import type { Candidate, Job, Trial } from "./job.js";
import { missedByPatch } from "./missing.js";
import { filesOf, stacked, withPatch } from "./patch.js";
import { leanFault } from "./proof.js";
import { whyInconclusive } from "./repeat.js";
import { brokenRule } from "./rules.js";
import { findingsLike, scan } from "./scan.js";
import { askVerifier } from "./verifier.js";

type Result = Omit<Trial, "by" | "candidate">;

const refuse = (reason: string): Result => ({ score: 0, refused: true, reason });

/** How many failures a runner's last summary counts. It only steers the climb: the exit code alone verifies. */
function failureCount({ output }: CommandResult): number | undefined {
  const summaries = [...output.matchAll(/\b(\d+) (?:failed|failing|errors?)\b|(?:^[#ℹ] fail |\bfailures=)(\d+)/gm)];
  const last = summaries.findLast((match) => Number(match[1] ?? match[2]) > 0);
  return last && Number(last[1] ?? last[2]);
}

/** The share of a command's failures that are gone; below 0 where it got worse. */
function gain(before: CommandResult | undefined, after: CommandResult): number {
  if (after.passed) return 1;
  if (!before || before.passed) return -1;
  const [was, is] = [failureCount(before), failureCount(after)];
  return was && is ? Math.max(-1, 1 - is / was) : 0;
}

async function staticFault(job: Job, candidate: Candidate, files: ChangedFile[]): Promise<Result | undefined> {
  const rule = brokenRule(files, job);
  if (rule) return refuse(`it ${rule}`);
  const missed = job.missing && missedByPatch(files, job.missing);
  if (missed) return refuse(`it edits the use of ${missed}, so the command may fail only in Converge's copy`);

  const { findings, unscanned, reserved, redact } = await scan(job, files, withPatch(job.reader, candidate.patch));
  const diff = diffOf(files);
  // A fix is shown with the lines around it, and a model may copy a redaction back into the code.
  if (/^\+.*\[redacted\]/m.test(diff) || redact(await job.budget.scrub(diff)) !== diff)
    return refuse("its diff holds a secret");
  if (reserved[0])
    return refuse(`it touches ${reserved[0].path} (${reserved[0].why}), which is for a person to change`);
  if (unscanned[0]) return refuse(`it could not be scanned: ${unscanned[0]}`);
  const worse = findings.find((finding) => finding.blocking);
  return worse && { score: -1, reason: `it adds a finding in ${worse.path}: ${worse.title}` };
}

async function byModel(job: Job, candidate: Candidate): Promise<Result> {
  const { approvedBy } = candidate;
  const result = approvedBy
    ? { score: 1, reason: "it is approved", verifiedBy: approvedBy }
    : await askVerifier(job, candidate);
  return { ...result, approvedBy: result.verifiedBy };
}

async function byOracle(job: Job, { patch }: Candidate): Promise<Result> {
  const { target, kept } = job;
  const before = await findingsLike(job, target, kept);
  const after = await findingsLike(job, target, stacked(kept, patch));
  if (after.length >= before.length) return { score: 0, reason: `the ${target.source} oracle still finds it` };
  return { score: 1, reason: "the finding is gone", verifiedBy: [`the ${target.source} oracle`] };
}

/** Whether the target itself is gone. Commands that passed before say nothing about that. */
async function cure(job: Job, candidate: Candidate, files: ChangedFile[], commands: CommandResult[]): Promise<Result> {
  const own = commands.find(({ name }) =>
    job.kind === "proof" ? name === "compile" : commandId(name) === job.target.id,
  );
  if (own && !own.passed) {
    const count = failureCount(own);
    return {
      score: gain(job.baseline[commands.indexOf(own)], own),
      reason: `${own.name} still fails${count ? ` (${count} failing)` : `: it ${own.ending}`}`,
      feedback: tailOf(own.output, logCharacters),
    };
  }
  const fault = commands[0]?.passed && (await leanFault(job, candidate, files));
  if (fault) return refuse(`it ${fault}`);
  if (job.verifier === "brand") return byModel(job, candidate);
  if (!own) return byOracle(job, candidate);
  if (job.kind === "proof") {
    const verifiedBy = [`Lean, through \`${own.command}\`: the same statement, with no \`sorry\` and no new axiom`];
    return { score: 1, reason: "Lean accepts the proof", verifiedBy };
  }
  const doubt = await whyInconclusive(job, own.name, candidate.patch);
  if (doubt) return { ...refuse(doubt), flaky: true };
  return { score: 1, reason: `${own.name} passes`, verifiedBy: [`\`${own.command}\`, which passes`] };
}

async function scanChange(job: Job, candidate: Candidate): Promise<Result> {
  const files = filesOf(candidate);
  const fault = await staticFault(job, candidate, files);
  if (fault) return fault;

  const commands = job.sandbox
    ? await runCommands(job.sandbox, job.config, job.budget.scrub, stacked(job.kept, candidate.patch))
    : [];
  const worse = commands.find((after, index) => gain(job.baseline[index], after) < 0);
  if (worse) {
    const reason = `it regresses the ${worse.name} command`;
    return { score: -1, reason, feedback: tailOf(worse.output, logCharacters) };
  }

  const result = await cure(job, candidate, files, commands);
  const steady = commands.filter(({ passed }, index) => passed && job.baseline[index]?.passed);
  const also = steady.map(({ command }) => `\`${command}\` still passes`);
  return { ...result, commands, verifiedBy: result.verifiedBy && [...result.verifiedBy, ...also] };
}

/** Verifies a candidate, cheapest first: the rules, the built-in oracles, the commands, and only then another brand. */
export async function tryCandidate(job: Job, candidate: Candidate): Promise<Trial> {
  const result = await scanChange(job, candidate).catch((error: unknown) => {
    if (error instanceof ConvergeError) return refuse(error.message);
    throw error;
  });
  return { ...result, by: candidate.by, candidate };
}
