import { createInterface } from "node:readline/promises";
import { FixOptions, normalizeId, readOptions } from "../core/command.js";
import { ConvergeError } from "../core/errors.js";
import { plansIn } from "../core/repair.js";
import { addUsage } from "../core/usage.js";
import { fixBranch, type BranchFixRequest } from "../engine/local/fix.js";
import { applyDiff } from "../git/apply.js";
import { openRepository, resolveRange, type Range, type Refs, type Repository } from "../git/branch.js";
import { emptyLedger, remember } from "../ledger/ledger.js";
import { toJson } from "../report/json.js";
import { isOpen, jsonRepair, unsettledIn } from "../report/repair-words.js";
import { diffText } from "../report/repair.js";
import { renderRepairs, renderUnsettled } from "../report/terminal.js";
import { plain } from "../text/escape.js";
import { loadLastReview, saveLastReview } from "./last-review.js";
import { colors, exitCodes, withDeps } from "./terminal.js";

interface FixFlags extends Refs {
  apply?: boolean;
  json?: boolean;
}

/** As a shell reports Ctrl-C. */
const interruptedCode = 130;

/** Undefined where the person leaves with Ctrl-C or Ctrl-D. */
async function confirm(question: string): Promise<boolean | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const left = new Promise<undefined>((resolve) => terminal.once("close", () => resolve(undefined)));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => undefined), left]);
  terminal.close();
  return answer === undefined ? undefined : /^y/i.test(answer.trim());
}

/** With `--debate=ask`, a person at the terminal can approve the plans at once. Undefined if they leave. */
async function fixWithConsent(repository: Repository, range: Range, request: BranchFixRequest) {
  const first = await withDeps((deps) => fixBranch(repository, range, deps, request));
  const plans = plansIn(first.repairs);
  if (plans.length === 0 || !process.stdin.isTTY) return first;
  console.error(`${plans.map(({ plan }) => plain(plan)).join("\n\n")}\n`);
  const consent = await confirm("Carry out this plan?");
  if (!consent) return consent === false ? first : undefined;
  const { panel, repair: record } = first.ledger;
  const approvedRequest = { ...request, panel, record, approved: first.repairs };
  const second = await withDeps((deps) => fixBranch(repository, range, deps, approvedRequest));
  return { ...second, usage: addUsage(first.usage, second.usage) };
}

export async function fixCommand(dir: string, given: string | undefined, flags: FixFlags): Promise<number> {
  const options = readOptions(FixOptions, flags);
  const repository = await openRepository(dir);
  if (flags.apply && repository.bare) throw new ConvergeError("A bare clone has no working tree. Leave out --apply.");

  const id = given === undefined ? undefined : normalizeId(given);
  const last = await loadLastReview(repository);
  // An id belongs to the review that showed it.
  const refs = id && last && !flags.base && !flags.head ? last.refs : flags;
  const range = await resolveRange(repository, refs);
  const known = last?.branch === range.branch ? last.ledger : emptyLedger;
  const request = { ...options, id, commit: flags.apply, panel: known.panel, record: known.repair };
  const result = await fixWithConsent(repository, range, request);
  if (!result) {
    console.error("\nInterrupted. Nothing was changed.");
    return interruptedCode;
  }
  const { repairs, report, ledger, usage } = result;
  await saveLastReview(repository, {
    refs: { base: refs.base, head: refs.head },
    branch: range.branch,
    ledger: remember(ledger, { lessons: known.lessons }),
  });

  const patch = diffText(repairs);
  if (!flags.json) process.stdout.write(process.stdout.isTTY ? plain(patch) : patch);
  const applied = Boolean(flags.apply && patch);
  if (applied) await applyDiff(repository.root, range.head, repairs, patch);

  const { untried } = repairs;
  const unsettled = id ? [] : unsettledIn(report);
  if (flags.json) {
    console.log(toJson({ repairs: repairs.repairs.map(jsonRepair), untried, unsettled, patch, applied, usage }, 2));
  } else {
    if (repairs.repairs.length > 0) console.error(`\n${renderRepairs(repairs, applied, colors)}`);
    else if (unsettled.length === 0)
      console.error(`No finding blocks ${plain(range.description)}. To fix a milder one, name its id.`);
    if (unsettled.length > 0) console.error(renderUnsettled(unsettled, report));
  }
  if (untried > 0 || repairs.repairs.some(isOpen)) return exitCodes.blocked;
  return unsettled.length > 0 ? exitCodes["needs-human"] : exitCodes.pass;
}
