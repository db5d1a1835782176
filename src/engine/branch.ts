import { changedLineCount, type Change } from "../core/change.js";
import { emptyLedger, type Ledger } from "../core/ledger.js";
import type { Report } from "../core/report.js";
import type { Sandbox } from "../core/sandbox.js";
import type { Case } from "../gate/case.js";
import { judge } from "../gate/judge.js";
import type { Range, Repository } from "../git/branch.js";
import { readChange } from "../git/change.js";
import { TooLarge } from "../git/diff.js";
import { gitReader, readPolicy } from "../git/reader.js";
import { sandboxOf } from "../git/sandbox.js";
import type { Budget } from "../models/types.js";
import { commandFindings } from "../oracles/commands.js";
import { hasCommands, type Config } from "../config/schema.js";
import { assess } from "./assess.js";
import { openBudget } from "./budget.js";
import { configFor } from "./config.js";
import { examine, limitPassed, noChange, type Examination } from "./examine.js";
import { forcePanel, panelStateOf, seatingFor, sitPanel } from "./panel.js";
import type { World } from "./world.js";

export interface Branch {
  config: Config;
  examination: Examination;
}

export interface BranchReview extends Branch {
  ledger: Ledger;
  report: Report;
}

async function readWithinLimits(root: string, range: Range): Promise<{ change: Change; overLimit?: string }> {
  try {
    if (range.tooLarge) throw range.tooLarge;
    const change = await readChange(root, range.mergeBase, range.head);
    const overLimit = limitPassed({ files: change.files.length, commits: 0, lines: changedLineCount(change.files) });
    const unread = range.unread?.map((path) => `${path} is too large`) ?? [];
    return { change: overLimit ? noChange : { ...change, gaps: [...change.gaps, ...unread] }, overLimit };
  } catch (error) {
    if (!(error instanceof TooLarge)) throw error;
    return { change: noChange, overLimit: limitPassed({ ...error.size, commits: 0 }) ?? error.message };
  }
}

/** The rules come from the base, as on GitHub they come from the default branch. */
export async function examineBranch({ root }: Repository, range: Range, env: NodeJS.ProcessEnv): Promise<Branch> {
  const { head, branch, baseBranch } = range;
  const [{ change, overLimit }, policy] = await Promise.all([
    readWithinLimits(root, range),
    readPolicy(root, range.base),
  ]);
  const config = await configFor(policy, () => Promise.resolve(change));

  const messages = change.commits.map((commit) => commit.message);
  const [title = "", ...body] = messages.join("\n\n").split("\n");
  const intent = { title, body: body.join("\n").trim(), author: "", branch, baseBranch };
  const source = { head, change, intent, policy, reader: gitReader(root, head), overLimit };
  return { config, examination: await examine(source, [], env) };
}

export function caseOfBranch({ config, examination }: Branch, previous: Ledger, world: World): Case {
  const { ledger, assessment } = assess(examination, config, previous);
  const facts = { config, ledger, assessment: { ...assessment, key: "" } };
  return { ...facts, panel: panelStateOf(facts, seatingFor(facts, world.models)), now: world.now() };
}

/** The command oracles' findings, for the ledger. Disposes of the sandbox. */
export async function runCommandOracles(
  { config, examination }: Branch,
  sandbox: Sandbox,
  world: World,
): Promise<NonNullable<Ledger["current"]["commands"]>> {
  if (hasCommands(config)) world.progress("Running the project's commands");
  try {
    const findings = await commandFindings(sandbox, config, examination.scrub, examination);
    return findings.map((finding) => ({ ...finding, detail: examination.redact(finding.detail) }));
  } finally {
    await sandbox.dispose();
  }
}

/** The case after a round of the panel, where one is due. */
export async function withPanel(branch: Branch, facts: Case, world: World, budget: Budget): Promise<Case> {
  if (!judge(facts).panelMaySit) return facts;
  const panel = await sitPanel(facts, branch.examination, world, { budget, interrupted: () => Promise.resolve(false) });
  const rounds = [{ code: facts.assessment.code ?? "", done: true }];
  return caseOfBranch(branch, { ...facts.ledger, panel, rounds, spend: budget.usage(), request: undefined }, world);
}

/** The gate on a local branch: oracles, triage, the panel where it is due, and the verdict. */
export async function reviewBranch(
  repository: Repository,
  range: Range,
  world: World,
  force = false,
): Promise<BranchReview> {
  world.progress("Running the oracles");
  const branch = await examineBranch(repository, range, world.env);
  const commands = await runCommandOracles(branch, sandboxOf(repository.root, range.head, world.env), world);

  let facts = caseOfBranch(branch, { ...emptyLedger, current: { waits: {}, commands } }, world);
  if (force) facts = caseOfBranch(branch, forcePanel(facts.ledger, seatingFor(facts, world.models)), world);
  facts = await withPanel(branch, facts, world, openBudget(branch, world));
  return {
    ...branch,
    ledger: { ...facts.ledger, assessment: facts.assessment },
    report: { ...judge(facts).report, head: range.head },
  };
}
