import { hasCommands } from "../../config/schema.js";
import { ConvergeError } from "../../core/errors.js";
import type { Finding } from "../../core/finding.js";
import { finishedIn, plansIn, type Repairs } from "../../core/repair.js";
import { emptyRepairRecord } from "../../core/repair-record.js";
import { failedChecks } from "../../gate/g3-checks.js";
import { createCommit, currentHead } from "../../github/commit.js";
import { readLog } from "../../github/logs.js";
import { repair } from "../../repair/index.js";
import { checksTarget, targetsAmong } from "../../repair/targets.js";
import { bullets, paragraphs } from "../../report/markdown.js";
import { unsettledIn } from "../../report/repair-words.js";
import { inline } from "../../report/text.js";
import { commitMessage, committedText, suggestionReply } from "../../report/repair.js";
import type { Errand, ErrandResult } from "./errand.js";

type FixErrand = Errand<"run" | "fix">;

const mostLogs = 2;
const headMoved = "The head moved while the fix was being made, so nothing was written. Ask again for the new head.";

/** Lets a run that crashed after its commit be recognised, so that the commit is not made twice. */
const commandTrailer = ({ order }: FixErrand) => `Converge-Command: ${order.key}`;

function checkMayCommit({ seen, world }: FixErrand): void {
  const instead = "Use `/converge fix` for suggestions";
  if (seen.snapshot.fork) throw new ConvergeError(`Converge cannot commit to a fork. ${instead}.`);
  if (world.pushesStartCi) return;
  throw new ConvergeError(
    `A commit made with this token would start no CI, so nothing would judge it. ${instead}, or set \`github-token\` to an App's or a personal token.`,
  );
}

async function failedInCi({ seen, world, budget }: FixErrand): Promise<Finding[]> {
  const jobs = failedChecks(seen)
    .filter(({ run }) => run)
    .slice(0, mostLogs);
  const logs = await Promise.all(jobs.map((job) => readLog(world.github, job)));
  const failures = jobs.flatMap(({ name }, index) => (logs[index] ? { name, log: logs[index] } : []));
  return failures.length > 0 ? [await checksTarget(failures, budget.scrub)] : [];
}

async function targetsOf(errand: FixErrand): Promise<Finding[]> {
  const { order, report, seen } = errand;
  const { command } = order;
  const findings = targetsAmong(report.findings, command.verb === "fix" ? command.id : undefined);
  if (command.verb === "fix" && command.id) return findings;

  // The review has already said these, with their cure.
  const isSaid = ({ id, source, suggestion }: Finding) =>
    source === "secrets" || (suggestion !== undefined && seen.assessment.anchored.includes(id));
  // A command that fails here too is the better guide, since it can verify the fix.
  const checks = findings.some(({ source }) => source === "command") ? [] : await failedInCi(errand);
  return [...findings.filter((finding) => command.verb === "fix" || !isSaid(finding)), ...checks];
}

function nothingToFix({ seen, report }: FixErrand): string {
  if (failedChecks(seen).length > 0)
    return "The checks that failed left no log that Converge can read. Run `converge fix` in a checkout.";
  const unsettled = unsettledIn(report).slice(0, 10);
  const milder = "To fix a finding that does not block, name it: `/converge fix <id>`.";
  return unsettled.length > 0
    ? paragraphs("There is nothing confirmed to fix, but this needs a person:", bullets(unsettled.map(inline)), milder)
    : `No finding or check blocks. ${milder}`;
}

async function makeRepairs(
  { order, seen, examination, budget, world }: FixErrand,
  targets: Finding[],
): Promise<Repairs> {
  const { config, snapshot, ledger } = seen;
  const { authorship } = seen.assessment;
  const { command } = order;
  // Unless someone asks for a fix by name, a change is not sent to the brand that wrote it.
  const available = world.models.available.filter(
    ({ brand }) => command.verb === "fix" || !authorship.brands.includes(brand),
  );
  const wishes =
    command.verb === "fix"
      ? { ...command, record: ledger.repair }
      : { debate: "auto" as const, record: emptyRepairRecord };
  const interrupted = async () => (await currentHead(world.github, snapshot.number)) !== snapshot.head;
  const sandbox = hasCommands(config) && !snapshot.fork ? await world.checkOut?.(snapshot.head) : undefined;
  try {
    const tools = { ...world, available, budget, reader: examination.reader, sandbox, interrupted };
    const repairs = await repair({ ...examination, config, authorship }, { ...wishes, targets }, tools);
    if (await interrupted()) throw new ConvergeError(headMoved);
    return repairs;
  } finally {
    await sandbox?.dispose();
  }
}

async function commit(errand: FixErrand, repairs: Repairs): Promise<string> {
  const { head, intent } = errand.seen.snapshot;
  const message = commitMessage(repairs, commandTrailer(errand));
  const sha = await createCommit(errand.world.github, { branch: intent.branch, head, patch: repairs.patch, message });
  if (!sha) throw new ConvergeError(headMoved);
  return committedText(sha, repairs);
}

/** A plan waits until a `fix` has tried it. */
function plansAfter({ seen, order }: FixErrand, made: Repairs) {
  const isTried = (id: string) => order.command.verb === "fix" && made.repairs.some(({ target }) => target.id === id);
  return [...seen.ledger.repair.plans.filter(({ findingId }) => !isTried(findingId)), ...plansIn(made)];
}

/** `/converge fix`, and the fixes that a bare `/converge` proposes. */
export async function fixErrand(errand: FixErrand): Promise<ErrandResult> {
  const { order, seen, examination } = errand;
  const wantsCommit = order.command.verb === "fix" && order.command.commit;
  if (wantsCommit) checkMayCommit(errand);
  const made = examination.change.commits.find(({ message }) => message.split("\n").includes(commandTrailer(errand)));
  if (made) return { answer: { body: committedText(made.sha) } };
  if (examination.overLimit) throw new ConvergeError(examination.overLimit);

  const targets = await targetsOf(errand);
  if (targets.length === 0) return order.command.verb === "fix" ? { answer: { body: nothingToFix(errand) } } : {};
  const repairs = await makeRepairs(errand, targets);
  const answer =
    wantsCommit && repairs.patch.size > 0
      ? { body: await commit(errand, repairs) }
      : suggestionReply(repairs, seen.snapshot.head, examination.change.files);
  const plans = plansAfter(errand, repairs);
  const earlier = plans.length > 0 ? seen.ledger.repair.finished : undefined;
  return { answer, learned: { repair: { plans, finished: finishedIn(repairs, examination.change) ?? earlier } } };
}
