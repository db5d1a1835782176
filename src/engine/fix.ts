import { hasCommands } from "../config/schema.js";
import type { FixOptions } from "../core/command.js";
import { ConvergeError } from "../core/errors.js";
import { emptyLedger, type Ledger } from "../core/ledger.js";
import { finishedIn, plansIn, type Repairs } from "../core/repair.js";
import type { Report } from "../core/report.js";
import type { Usage } from "../core/usage.js";
import { judge } from "../gate/judge.js";
import type { Range, Repository } from "../git/branch.js";
import { sandboxOf } from "../git/sandbox.js";
import { findingsIn, runCommands } from "../oracles/commands.js";
import { repair, type Order } from "../repair/index.js";
import { targetsAmong } from "../repair/targets.js";
import { caseOfBranch, examineBranch, withPanel } from "./branch.js";
import { openBudget } from "./budget.js";
import type { World } from "./world.js";

export interface FixRequest extends FixOptions, Pick<Order, "record" | "deferred"> {
  id?: string;
  /** What the panel found in the last review of this branch. */
  panel?: Ledger["panel"];
}

const interrupted = () => Promise.resolve(false);

/** Finds what blocks a local branch as `review` would, and repairs it in the sandbox that the commands ran in. */
export async function fixBranch(
  repository: Repository,
  range: Range,
  world: World,
  request: FixRequest,
): Promise<{ repairs: Repairs; report: Report; ledger: Ledger; usage: Usage }> {
  world.progress("Running the oracles");
  const branch = await examineBranch(repository, range, world.env);
  const { config, examination } = branch;
  if (examination.overLimit) throw new ConvergeError(examination.overLimit);

  const sandbox = sandboxOf(repository.root, range.head, world.env);
  try {
    if (hasCommands(config)) world.progress("Running the project's commands");
    const baseline = await runCommands(sandbox, config, examination.scrub);
    const current = { waits: {}, commands: await findingsIn(baseline, examination) };
    const budget = openBudget(branch, world);

    const known = caseOfBranch(branch, { ...emptyLedger, panel: request.panel ?? emptyLedger.panel, current }, world);
    const isNamed = judge(known).report.findings.some(({ id }) => id === request.id);
    const facts = isNamed ? known : await withPanel(branch, known, world, budget);

    const subject = { ...examination, config, authorship: facts.assessment.authorship };
    const { report } = judge(facts);
    const targets = targetsAmong(report.findings, request.id);
    const tools = {
      ...world,
      available: world.models.available,
      budget,
      reader: examination.reader,
      sandbox,
      interrupted,
    };
    const repairs = await repair(subject, { ...request, targets, baseline }, tools);
    const record = { plans: plansIn(repairs), finished: finishedIn(repairs, examination.change) };
    return {
      repairs,
      report,
      ledger: { ...facts.ledger, assessment: facts.assessment, repair: record },
      usage: budget.usage(),
    };
  } finally {
    await sandbox.dispose();
  }
}
