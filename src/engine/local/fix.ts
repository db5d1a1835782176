import { hasCommands } from "../../config/schema.js";
import { ConvergeError } from "../../core/errors.js";
import { openFindings } from "../../gate/findings.js";
import { judge } from "../../gate/judge.js";
import type { Range, Repository } from "../../git/branch.js";
import { emptyLedger, noteOnHead, remember, type Ledger } from "../../ledger/ledger.js";
import { findingsIn, runCommands } from "../../oracles/commands.js";
import { fixFindings, type FixRequest } from "../../repair/fix.js";
import { targetsAmong } from "../../repair/targets.js";
import { sandboxOf } from "../../sandbox/sandbox.js";
import { openBudget, type Deps } from "../deps.js";
import { gateInputOf, scanBranch, withPanel } from "./review.js";

export interface BranchFixRequest extends Omit<FixRequest, "targets" | "baseline"> {
  id?: string;
  /** What the panel found in the last review of this branch. */
  panel?: Ledger["panel"];
}

const interrupted = () => Promise.resolve(false);

/** Finds what blocks a local branch as `review` would, and repairs it. */
export async function fixBranch(repository: Repository, range: Range, deps: Deps, request: BranchFixRequest) {
  deps.progress("Scanning for secrets and lint errors");
  const checkOut = () => Promise.resolve(sandboxOf(repository.root, range.head, deps.env));
  const branch = { ...(await scanBranch(repository, range, deps.env)), checkOut };
  const { config, scanResult } = branch;
  if (scanResult.overLimit) throw new ConvergeError(scanResult.overLimit);

  const sandbox = await checkOut();
  try {
    if (hasCommands(config)) deps.progress("Running the project's commands");
    const baseline = await runCommands(sandbox, config, scanResult.scrub);
    const failures = await findingsIn(baseline, scanResult);
    const commands = failures.map((finding) => ({ ...finding, detail: scanResult.redact(finding.detail) }));
    const start = noteOnHead(emptyLedger, { commands });
    const budget = openBudget(branch, deps);

    const known = gateInputOf(branch, remember(start, { panel: request.panel ?? start.panel }), deps);
    const isNamed = judge(known).report.findings.some(({ id }) => id === request.id);
    const input = isNamed ? known : await withPanel(branch, known, deps, budget);

    const subject = { ...scanResult, config, authorship: input.diffSummary.authorship };
    const { report } = judge(input);
    const targets = targetsAmong(openFindings({ ...input, config }), request.id);
    const tools = { ...deps, available: deps.models.available, budget, sandbox, interrupted };
    const { repairs, record } = await fixFindings(subject, { ...request, targets, baseline }, tools);
    return { repairs, report, ledger: remember(input.ledger, { repair: record }), usage: budget.usage() };
  } finally {
    await sandbox.dispose();
  }
}
