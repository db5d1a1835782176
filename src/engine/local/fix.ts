import { hasCommands } from "../../config/schema.js";
import type { FixOptions } from "../../core/command.js";
import { ConvergeError } from "../../core/errors.js";
import { finishedIn, plansIn, type Repairs } from "../../core/repair.js";
import type { Report } from "../../core/report.js";
import type { Usage } from "../../core/usage.js";
import { judge } from "../../gate/judge.js";
import type { Range, Repository } from "../../git/branch.js";
import { emptyLedger, noteOnHead, remember, type Ledger } from "../../ledger/ledger.js";
import { findingsIn, runCommands } from "../../oracles/commands.js";
import { repair, type Order } from "../../repair/index.js";
import { targetsAmong } from "../../repair/targets.js";
import { sandboxOf } from "../../sandbox/sandbox.js";
import { openBudget } from "../budget.js";
import type { Deps } from "../deps.js";
import { gateInputOf, scanBranch, withPanel } from "./review.js";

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
  deps: Deps,
  request: FixRequest,
): Promise<{ repairs: Repairs; report: Report; ledger: Ledger; usage: Usage }> {
  deps.progress("Running the oracles");
  const branch = await scanBranch(repository, range, deps.env);
  const { config, scanResult } = branch;
  if (scanResult.overLimit) throw new ConvergeError(scanResult.overLimit);

  const sandbox = sandboxOf(repository.root, range.head, deps.env);
  try {
    if (hasCommands(config)) deps.progress("Running the project's commands");
    const baseline = await runCommands(sandbox, config, scanResult.scrub);
    const start = noteOnHead(emptyLedger, { commands: await findingsIn(baseline, scanResult) });
    const budget = openBudget(branch, deps);

    const known = gateInputOf(branch, remember(start, { panel: request.panel ?? start.panel }), deps);
    const isNamed = judge(known).report.findings.some(({ id }) => id === request.id);
    const input = isNamed ? known : await withPanel(branch, known, deps, budget);

    const subject = { ...scanResult, config, authorship: input.diffSummary.authorship };
    const { report } = judge(input);
    const targets = targetsAmong(report.findings, request.id);
    const tools = {
      ...deps,
      available: deps.models.available,
      budget,
      reader: scanResult.reader,
      sandbox,
      interrupted,
    };
    const repairs = await repair(subject, { ...request, targets, baseline }, tools);
    const record = { plans: plansIn(repairs), finished: finishedIn(repairs, scanResult.change) };
    return {
      repairs,
      report,
      ledger: remember(input.ledger, { repair: record }),
      usage: budget.usage(),
    };
  } finally {
    await sandbox.dispose();
  }
}
