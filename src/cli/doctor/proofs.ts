import { hasCommands, type Config } from "../../config/schema.js";
import { unconfinedVariable } from "../../core/sandbox.js";
import { allowsUnconfined, probe } from "../../sandbox/probe.js";
import { howToProve } from "../init.js";
import { missingProgramOf, suggestTestFile } from "../test-runner.js";
import { gateSteps, parseWorkflow, readText } from "../workflows/read.js";
import { workflowPath } from "../workflows/templates.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

/** Where a finding will come with a test, and where it will not. */
export async function checkProofs(root: string, config: Config, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const { ok, note } = diagnosing("proofs");
  const sandbox = await checkSandbox(config, env);
  if (!config.commands.testFile) {
    const suggested = await suggestTestFile(root);
    const fix = suggested
      ? howToProve(suggested)
      : "Set it to a command that runs one test file, with {file} for its path, after any build that it needs.";
    return [note("commands.testFile is not set, so no finding comes with a test.", fix), ...sandbox];
  }
  const workflow = parseWorkflow((await readText(root, workflowPath)) ?? "");
  const [gate] = workflow ? gateSteps(workflow) : [];
  const input = gate && workflow?.jobs[gate.job]?.steps[gate.index]?.with?.["run-commands"];
  // An expression may be true.
  const inAction = /^\s*(true\s*$|\$\{\{)/i.test(typeof input === "string" ? input : String(input === true));
  const missing = await missingProgramOf(config.commands.testFile, root, env);
  const here = missing
    ? note(`They do not run here, as \`${missing}\` was not found.`, "Install it, or correct commands.testFile.")
    : ok(`They run here, with \`${config.commands.testFile}\`.`);
  return [
    sandbox.every(({ level }) => level === "ok") || allowsUnconfined(env)
      ? here
      : note("They do not run here, as there is no sandbox.", 'See the line "sandbox".'),
    inAction
      ? ok("They run in the Action, but never for a fork, and never in the App.")
      : note(
          "They do not run on pull requests. The App never runs them, and the Action only with run-commands.",
          `In ${workflowPath}, check out the code, install its dependencies and set \`run-commands: true\`. See docs/action.md.`,
        ),
    ...sandbox,
  ];
}

/** Whether model-written code can run on this machine. Without commands there is none to run, and nothing to say. */
export async function checkSandbox(config: Config, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  if (!hasCommands(config) && !config.commands.testFile) return [];
  const { ok, note } = diagnosing("sandbox");
  const confiner = await probe(env);
  if (confiner.kind !== "none") return [ok(`Model-written code runs under ${confiner.program}.`)];
  const finding = allowsUnconfined(env)
    ? `There is none, and ${unconfinedVariable} lets model-written code run with your files and network.`
    : "There is none, so no model-written test or fix is run on this machine.";
  return [note(finding, confiner.why)];
}
