import { messageOf } from "../../core/errors.js";
import { openRepository } from "../../git/branch.js";
import { installGitleaks } from "../../oracles/secrets/install.js";
import { findGitleaks } from "../../oracles/secrets/locate.js";
import { plainLine } from "../../text/escape.js";
import { colors, withDeps } from "../terminal.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";
import { checkConfig } from "./config.js";
import { checkGitHub } from "./github.js";
import { checkModels } from "./models.js";
import { checkWorkflows } from "./workflows.js";

export async function doctorCommand(dir: string, { fix }: { fix?: boolean }): Promise<number> {
  const { root } = await openRepository(dir);
  const results = await withDeps(async ({ models, env, progress }) => {
    progress("Checking the set-up");
    const { config, diagnoses } = await checkConfig(root);
    return Promise.all([
      Promise.resolve(diagnoses),
      checkWorkflows(root),
      checkModels(models, config),
      checkGitleaks(env, fix),
      checkGitHub(root),
    ]);
  });
  const diagnoses = results.flat();
  console.log(diagnoses.map(render).join("\n"));
  return diagnoses.some(({ level }) => level === "problem") ? 1 : 0;
}

async function checkGitleaks(env: NodeJS.ProcessEnv, fix = false): Promise<Diagnosis> {
  const { ok, note, problem } = diagnosing("gitleaks");
  try {
    const path = fix ? await installGitleaks(env) : findGitleaks(env);
    return path
      ? ok(path)
      : note("Not found, so secretlint scans, which knows fewer kinds of secret.", "Run `converge doctor --fix`.");
  } catch (error) {
    return problem("Not installed.", messageOf(error));
  }
}

function render(diagnosis: Diagnosis): string {
  const { level, topic, finding } = diagnosis;
  const paint = { ok: colors.green, note: colors.yellow, problem: colors.red }[level];
  const line = `${paint(level.padEnd(8))} ${topic.padEnd(9)} ${plainLine(finding)}`;
  return level === "ok" ? line : `${line}\n${" ".repeat(19)}${plainLine(diagnosis.cure)}`;
}
