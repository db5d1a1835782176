import { hasCommands, type Config } from "../config/schema.js";
import { unconfinedVariable } from "../core/sandbox.js";
import { allowsUnconfined, probe } from "../sandbox/probe.js";

/** Whether model-written code can run on this machine. Without commands there is none to run, and nothing to say. */
export async function checkSandbox(config: Config, env: NodeJS.ProcessEnv) {
  if (!hasCommands(config) && !config.commands.testFile) return [];
  const topic = "sandbox";
  const confiner = await probe(env);
  if (confiner.kind !== "none") {
    return [{ topic, level: "ok" as const, finding: `Model-written code runs under ${confiner.program}.` }];
  }
  const finding = allowsUnconfined(env)
    ? `There is none, and ${unconfinedVariable} lets model-written code run with your files and network.`
    : "There is none, so no model-written test or fix is run on this machine.";
  return [{ topic, level: "note" as const, finding, fix: confiner.why }];
}
