import { z } from "zod";
import type { ChangedFile } from "../core/change.js";
import { ConvergeError } from "../core/errors.js";
import { commandId, runCommands, tailOf, type CommandResult } from "../oracles/commands.js";
import { consult, dataRule, need, needRule } from "../panel/consult.js";
import { criticsOf } from "./crew.js";
import { diffOf, dossierOf, logCharacters } from "./dossier.js";
import type { Candidate, Job, Trial } from "./job.js";
import { filesOf, stacked, withPatch } from "./patch.js";
import { brokenRule } from "./rules.js";
import { findingsLike, scan } from "./scan.js";

type Result = Omit<Trial, "by" | "candidate">;

const verifierRules = `Another model wrote a patch for a defect in a pull request. No test can tell whether it works, \
so you decide, and what you accept is offered to the author as verified. ${dataRule}

Trace the stated failure through the patched code, step by step. Then look for what the patch breaks: other callers, \
other inputs, the change's own intent. Trust the code, not its comments.
reason: the fact in the code that decides it, in one or two sentences.
verdict: "cures" only if the failure can no longer happen and nothing else breaks. "fails" if it remains or is only \
hidden, or if the patch does harm or unrelated work. "unsure" if the code cannot settle it.
${needRule}`;

const Verdict = z.object({ reason: z.string(), verdict: z.enum(["cures", "fails", "unsure"]), need });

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

  const { findings, unscanned, redact } = await scan(job, files, withPatch(job.reader, candidate.patch));
  const diff = diffOf(files);
  // A fix is shown with the lines around it, and a model may copy a redaction back into the code.
  if (/^\+.*\[redacted\]/m.test(diff) || redact(await job.budget.scrub(diff)) !== diff)
    return refuse("its diff holds a secret");
  if (unscanned[0]) return refuse(`it could not be scanned: ${unscanned[0]}`);
  const worse = findings.find((finding) => finding.blocking);
  return worse && { score: -1, reason: `it adds a finding in ${worse.path}: ${worse.title}` };
}

async function askCritic(job: Job, candidate: Candidate, files: ChangedFile[]): Promise<Result> {
  const [critic] = criticsOf(job.critics, candidate.brands);
  if (!critic) return { score: 0, reason: "no other brand is at hand to verify it" };
  const opinion = await consult({ ...job, reader: withPatch(job.reader, candidate.patch) }, critic, {
    name: "verify_fix",
    system: verifierRules,
    context: await dossierOf(job),
    task: `The patch:\n${diffOf(files)}`,
    schema: Verdict,
  });
  if (!opinion.ok) return { score: 0, reason: `it is unverified: ${opinion.problem}` };
  const { verdict, reason } = opinion.value;
  if (verdict !== "cures") return { score: 0, reason: `${critic.name} did not accept it: ${reason}` };
  return { score: 1, reason, verifiedBy: [`${critic.name}, another brand, by reading it (no oracle can tell)`] };
}

/** Whether the target itself is gone. Commands that passed before say nothing about that. */
async function cure(job: Job, candidate: Candidate, files: ChangedFile[], commands: CommandResult[]): Promise<Result> {
  const { target, kept, baseline } = job;
  if (job.verifier === "brand") return askCritic(job, candidate, files);

  if (target.source !== "command") {
    const before = await findingsLike(job, target, kept);
    const after = await findingsLike(job, target, stacked(kept, candidate.patch));
    if (after.length >= before.length) return { score: 0, reason: `the ${target.source} oracle still finds it` };
  }
  const own = commands.find(({ name }) => (job.kind === "proof" ? name === "compile" : commandId(name) === target.id));
  if (!own) return { score: 1, reason: "the finding is gone", verifiedBy: [`the ${target.source} oracle`] };
  if (own.passed) return { score: 1, reason: `${own.name} passes`, verifiedBy: [`\`${own.command}\`, which passes`] };
  const count = failureCount(own);
  return {
    score: gain(baseline[commands.indexOf(own)], own),
    reason: `${own.name} still fails${count ? ` (${count} failing)` : `: it ${own.ending}`}`,
    feedback: tailOf(own.output, logCharacters),
  };
}

async function examine(job: Job, candidate: Candidate): Promise<Result> {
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
  const result = await examine(job, candidate).catch((error: unknown) => {
    if (error instanceof ConvergeError) return refuse(error.message);
    throw error;
  });
  return { ...result, by: candidate.by, candidate };
}
