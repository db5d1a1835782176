import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { ConvergeError } from "../core/errors.js";
import { configPath, configPaths } from "../core/policy.js";
import { statusContext } from "../core/snapshot.js";
import { openRepository } from "../git/branch.js";
import { relay, relayPath, starterConfig, unknownAction, workflow, workflowPath } from "./templates.js";
import { colors } from "./terminal.js";

export const howToRequire = `In the repository's Settings > Rules > Rulesets, add a ruleset for the default branch, tick "Require status checks to pass", and add ${statusContext}.`;

export async function initCommand(
  dir: string,
  options: { action?: string; app?: boolean; force?: boolean },
): Promise<number> {
  const { root, bare } = await openRepository(dir);
  if (bare) throw new ConvergeError("A bare clone has no files. Run this in a checkout.");
  const action = options.action?.trim() ?? unknownAction;
  if (!/^[\w.-]+\/[\w.-]+@[\w./-]+$/.test(action)) {
    throw new ConvergeError("--action must name where the Action is published, as owner/repo@ref.");
  }

  const exists = (path: string) => existsSync(join(root, path));
  const files = new Map([[configPaths.find(exists) ?? configPath, starterConfig(action)]]);
  if (!options.app) files.set(workflowPath, workflow(action)).set(relayPath, relay);
  for (const [path, text] of files) {
    if (exists(path) && !options.force) {
      console.log(`${colors.yellow("kept")}   ${path} (--force overwrites it)`);
      continue;
    }
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text);
    console.log(`${colors.green("wrote")}  ${path}`);
  }

  const steps = [
    !options.app &&
      action === unknownAction &&
      `In ${workflowPath}, replace ${unknownAction} with your copy of Converge and its tag.`,
    !options.app &&
      "For the panel, add ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY as Actions secrets.",
    "Commit this to the default branch, and open a pull request so that GitHub learns the status's name.",
    `Make the status required. ${howToRequire}`,
    "Run `converge doctor` to check it all.",
  ];
  console.log(["\nNext:", ...steps.filter(Boolean).map((step, index) => `  ${index + 1}. ${step}`)].join("\n"));
  return 0;
}
