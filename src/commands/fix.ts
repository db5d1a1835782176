import { hasCommands } from "../config/schema.js";
import { FixOptions, normalizeId, readOptions } from "../core/command.js";
import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { emptyRepairRecord } from "../core/repair-record.js";
import { finishedIn, plansIn, type Repairs } from "../core/repair.js";
import { failedChecks } from "../gate/g3-checks.js";
import { readLog } from "../github/actions.js";
import { createCommit } from "../github/apply.js";
import { currentHead } from "../github/pull-query.js";
import { checksTarget, targetsAmong } from "../repair/targets.js";
import { bullets, paragraphs } from "../report/markdown.js";
import { unsettledIn } from "../report/repair-words.js";
import { commitMessage, committedText, suggestionReply } from "../report/repair.js";
import { inline } from "../text/escape.js";
import { asFlag, type Command, type RunContext, type RunResult } from "./command.js";
import { parseArgs } from "node:util";

type FixArgs = FixOptions & { id?: string; commit: boolean };

/** `args` are missing for the fixes that `/converge` by itself proposes. */
type FixContext = RunContext & { args?: FixArgs };

const mostLogs = 2;
const headMoved = "The head moved while the fix was being made, so nothing was written. Ask again for the new head.";

/** Lets a run that crashed after its commit be recognised, so that the commit is not made twice. */
const commandTrailer = ({ key }: FixContext) => `Converge-Command: ${key}`;

function checkMayCommit({ state, deps }: FixContext): void {
  const instead = "Use `/converge fix` for suggestions";
  if (state.snapshot.fork) throw new ConvergeError(`Converge cannot commit to a fork. ${instead}.`);
  if (deps.pushesStartCi) return;
  throw new ConvergeError(
    `A commit made with this token would start no CI, so nothing would judge it. ${instead}, or set \`github-token\` to an App's or a personal token.`,
  );
}

async function failedInCi({ state, deps, budget }: FixContext): Promise<Finding[]> {
  const jobs = failedChecks(state)
    .filter(({ run }) => run)
    .slice(0, mostLogs);
  const logs = await Promise.all(jobs.map((job) => readLog(deps.github, job)));
  const failures = jobs.flatMap(({ name }, index) => (logs[index] ? { name, log: logs[index] } : []));
  return failures.length > 0 ? [await checksTarget(failures, budget.scrub)] : [];
}

async function targetsOf(context: FixContext): Promise<Finding[]> {
  const { args, report, state } = context;
  const findings = targetsAmong(report.findings, args?.id);
  if (args?.id) return findings;

  // The review has already said these, with their cure.
  const isSaid = ({ id, source, suggestion }: Finding) =>
    source === "secrets" || (suggestion !== undefined && state.diffSummary.anchored.includes(id));
  // A command that fails here too is the better guide, since it can verify the fix.
  const checks = findings.some(({ source }) => source === "command") ? [] : await failedInCi(context);
  return [...findings.filter((finding) => args || !isSaid(finding)), ...checks];
}

function nothingToFix({ state, report }: FixContext): string {
  if (failedChecks(state).length > 0)
    return "The checks that failed left no log that Converge can read. Run `converge fix` in a checkout.";
  const unsettled = unsettledIn(report).slice(0, 10);
  const milder = "To fix a finding that does not block, name it: `/converge fix <id>`.";
  return unsettled.length > 0
    ? paragraphs("There is nothing confirmed to fix, but this needs a person:", bullets(unsettled.map(inline)), milder)
    : `No finding or check blocks. ${milder}`;
}

async function makeRepairs(
  { args, state, scanResult, budget, deps }: FixContext,
  targets: Finding[],
): Promise<Repairs> {
  const { config, snapshot, ledger } = state;
  const { authorship } = state.diffSummary;
  // Unless someone asks for a fix by name, a change is not sent to the brand that wrote it.
  const available = deps.models.available.filter(({ brand }) => args || !authorship.brands.includes(brand));
  const wishes = args ? { ...args, record: ledger.repair } : { debate: "auto" as const, record: emptyRepairRecord };
  const interrupted = async () => (await currentHead(deps.github, snapshot.number)) !== snapshot.head;
  const sandbox = hasCommands(config) && !snapshot.fork ? await deps.checkOut?.(snapshot.head) : undefined;
  try {
    const tools = { ...deps, available, budget, reader: scanResult.reader, sandbox, interrupted };
    const { repair } = await import("../repair/index.js");
    const repairs = await repair({ ...scanResult, config, authorship }, { ...wishes, targets }, tools);
    if (await interrupted()) throw new ConvergeError(headMoved);
    return repairs;
  } finally {
    await sandbox?.dispose();
  }
}

async function commit(context: FixContext, repairs: Repairs): Promise<string> {
  const { head, intent } = context.state.snapshot;
  const message = commitMessage(repairs, commandTrailer(context));
  const sha = await createCommit(context.deps.github, { branch: intent.branch, head, patch: repairs.patch, message });
  if (!sha) throw new ConvergeError(headMoved);
  return committedText(sha, repairs);
}

/** A plan waits until a `fix` has tried it. */
function plansAfter({ state, args }: FixContext, made: Repairs) {
  const isTried = (id: string) => args && made.repairs.some(({ target }) => target.id === id);
  return [...state.ledger.repair.plans.filter(({ findingId }) => !isTried(findingId)), ...plansIn(made)];
}

export async function proposeFixes(args: FixArgs | undefined, given: RunContext): Promise<RunResult> {
  const context = { ...given, args };
  const { state, scanResult } = context;
  const wantsCommit = args?.commit;
  if (wantsCommit) checkMayCommit(context);
  const made = scanResult.change.commits.find(({ message }) => message.split("\n").includes(commandTrailer(context)));
  if (made) return { answer: { body: committedText(made.sha) } };
  if (scanResult.overLimit) throw new ConvergeError(scanResult.overLimit);

  const targets = await targetsOf(context);
  if (targets.length === 0) return args ? { answer: { body: nothingToFix(context) } } : {};
  const repairs = await makeRepairs(context, targets);
  const answer =
    wantsCommit && repairs.patch.size > 0
      ? { body: await commit(context, repairs) }
      : suggestionReply(repairs, state.snapshot.head, scanResult.change.files);
  const plans = plansAfter(context, repairs);
  const earlier = plans.length > 0 ? state.ledger.repair.finished : undefined;
  return { answer, learned: { repair: { plans, finished: finishedIn(repairs, scanResult.change) ?? earlier } } };
}

const flags = {
  commit: { type: "boolean" },
  debate: { type: "string" },
  "debate-max-rounds": { type: "string" },
} as const;

export const fix: Command<FixArgs> = {
  usage: "[id] [--commit]",
  help: "Propose a verified fix. Also `--debate=auto|ask|off`, `--debate-max-rounds=N`.",
  rights: "write",
  parse(words) {
    const { values, positionals } = parseArgs({ args: words.map(asFlag), options: flags, strict: false });
    const { commit = false, debate, "debate-max-rounds": debateMaxRounds, ...unknown } = values;
    if (Object.keys(unknown).length > 0 || positionals.length > 1 || typeof commit !== "boolean") {
      throw new ConvergeError("Use `/converge fix [id] [--commit] [--debate=auto|ask|off] [--debate-max-rounds=N]`.");
    }
    const id = positionals[0] && normalizeId(positionals[0]);
    return { id, commit, ...readOptions(FixOptions, { debate, debateMaxRounds }) };
  },
  run: proposeFixes,
};
