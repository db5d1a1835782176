import type { Patch } from "../core/sandbox.js";
import { runCommands, type CommandName } from "../oracles/commands.js";
import type { Job } from "./job.js";
import { stacked } from "./patch.js";

type Scope = Pick<Job, "sandbox" | "config" | "budget" | "kept">;

/** Whether the patch is applied in each repeat. No short cycle of passes and failures matches this order. */
const repeats = [true, false, false, true, true, false, true, false];
const leastRepeats = 2;
/** Each further repeat halves the chance that luck passes for a fix. They are run while they are this cheap. */
const extraMs = 10_000;

/** Runs one command again, after the `compile` that it may need. */
export async function passes({ sandbox, config, budget, kept }: Scope, name: CommandName, patch: Patch = new Map()) {
  const commands = { ...config.commands, test: undefined, lint: undefined, [name]: config.commands[name] };
  const results = sandbox
    ? await runCommands(sandbox, { ...config, commands }, budget.scrub, stacked(kept, patch))
    : [];
  return results.at(-1)?.passed === true;
}

/** Why one pass does not show that `patch` cured a command: it must pass again with the patch, and fail again without. */
export async function whyInconclusive(scope: Scope, name: CommandName, patch: Patch): Promise<string | undefined> {
  const start = performance.now();
  for (const [index, patched] of repeats.entries()) {
    if (index >= leastRepeats && performance.now() - start > extraMs) break;
    if ((await passes(scope, name, patched ? patch : undefined)) === patched) continue;
    return `the ${name} command is flaky: it ${patched ? "passed and then failed with this patch" : "also passes without this patch"}`;
  }
  return undefined;
}
