import { ConvergeError } from "../core/errors.js";
import { scanBranch, type Branch } from "../engine/local/review.js";
import { openBudget } from "../engine/budget.js";
import type { Deps } from "../engine/deps.js";
import { defaultBranch, openRepository, resolveCommit, resolveRange, type Repository } from "../git/branch.js";
import { gitReader } from "../git/reader.js";
import { sandboxOf } from "../sandbox/sandbox.js";
import { checkRivalCount, compare, type Rival } from "../repair/compare.js";
import { describeFindings } from "../report/finding.js";
import { toJson } from "../report/json.js";
import { selectionText } from "../report/selection.js";
import { colors, exitCodes, withDeps } from "./terminal.js";

interface SelectOptions {
  base?: string;
  json?: boolean;
}

async function rivalOf(repository: Repository, base: string, name: string, deps: Deps): Promise<Rival & Branch> {
  const range = await resolveRange(repository, { base, head: name });
  const branch = await scanBranch(repository, range, deps.env);
  const { change, intent, reader, redact, findings, unscanned } = branch.scanResult;
  const blocking = describeFindings(findings.filter((finding) => finding.blocking));
  const faults = [blocking, ...unscanned.map((gap) => `Not scanned: ${gap}.`)].filter(Boolean);
  return {
    ...branch,
    name,
    change,
    intent,
    reader,
    redact,
    faults,
    sandbox: sandboxOf(repository.root, range.head, deps.env),
  };
}

export async function selectCommand(dir: string, refs: string[], options: SelectOptions): Promise<number> {
  const names = [...new Set(refs.map((ref) => ref.trim()))];
  checkRivalCount(names.length);
  const repository = await openRepository(dir);
  const base = options.base ?? (await defaultBranch(repository.root));
  if (!base) throw new ConvergeError("There is no main, master or trunk branch. Name the base with --base <ref>.");
  const reader = gitReader(repository.root, await resolveCommit(repository.root, base));

  const selection = await withDeps(async (deps) => {
    const rivals = await Promise.all(names.map((name) => rivalOf(repository, base, name, deps)));
    const first = rivals[0]!;
    const tools = { ...deps, available: deps.models.available, budget: openBudget(first, deps), reader };
    return compare(rivals, first.config, tools);
  });
  console.log(options.json ? toJson(selection, 2) : selectionText(selection, colors));
  if (selection.choice) return exitCodes.pass;
  return selection.ranking.every(({ faults }) => faults.length > 0) ? exitCodes.blocked : exitCodes["needs-human"];
}
