import { changedFile, type ChangedFile, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import type { Finding } from "../core/finding.js";
import type { Patch } from "../core/sandbox.js";
import { runCommands, type CommandName } from "../oracles/commands.js";
import { runOracles } from "../oracles/scan.js";
import { syntaxErrorId } from "../oracles/lint/index.js";
import { baseText } from "../oracles/texts.js";
import { mergePatches, withPatch } from "./patch.js";
import type { RepairContext } from "./types.js";

type ScanContext = Pick<RepairContext, "change" | "policy" | "env" | "head">;

/** The built-in oracles on one diff. `reader` shows the files after it. */
export const scanDiff = ({ policy, env }: ScanContext, files: ChangedFile[], reader: Reader) =>
  runOracles({ change: { files, commits: [], steps: [], gaps: [] }, policy, reader, reports: [], env });

/** The findings like `target` that its file would have with `patch` pushed. Ids shift among identical findings, so titles count too. */
export async function findingsLike(scope: ScanContext, target: Finding, patch: Patch): Promise<Finding[]> {
  const file = scope.change.files.find(({ path }) => path === target.path);
  const head = (await scope.head.read([target.path])).get(target.path);
  if (!file || head === undefined) return [];
  const base = file.status === "added" ? "" : (baseText(file, head) ?? "");
  const text = patch.get(file.path);
  const patched = text === undefined ? file : changedFile({ ...file, hunks: diffTexts(base, text) });
  const { findings } = await scanDiff(scope, [patched], withPatch(scope.head, patch));
  // A syntax error's id changes with every edit of its file, and another syntax error is no fix.
  const sameId = target.id === syntaxErrorId(file) ? syntaxErrorId(patched) : target.id;
  return findings.filter(
    ({ id, source, title }) => source === target.source && (id === sameId || title === target.title),
  );
}

type CommandContext = Pick<RepairContext, "sandbox" | "config" | "budget" | "kept">;

/** Whether the patch is applied in each repeat. No short cycle of passes and failures matches this order. */
const repeats = [true, false, false, true, true, false, true, false];
const leastRepeats = 2;
/** Each further repeat halves the chance that luck passes for a fix. They are run while they are this cheap. */
const extraMs = 10_000;

/** Runs one command again, after the `compile` that it may need. */
export async function commandPasses(
  { sandbox, config, budget, kept }: CommandContext,
  name: CommandName,
  patch: Patch = new Map(),
) {
  const commands = { ...config.commands, test: undefined, lint: undefined, [name]: config.commands[name] };
  const results = sandbox
    ? await runCommands(sandbox, { ...config, commands }, budget.scrub, mergePatches(kept, patch))
    : [];
  return results.at(-1)?.passed === true;
}

/** Why one pass does not show that `patch` fixed a command: it must pass again with the patch, and fail again without. */
export async function whyInconclusive(
  scope: CommandContext,
  name: CommandName,
  patch: Patch,
): Promise<string | undefined> {
  const start = performance.now();
  for (const [index, patched] of repeats.entries()) {
    if (index >= leastRepeats && performance.now() - start > extraMs) break;
    if ((await commandPasses(scope, name, patched ? patch : undefined)) === patched) continue;
    return `the ${name} command is flaky: it ${patched ? "passed and then failed with this patch" : "also passes without this patch"}`;
  }
  return undefined;
}
