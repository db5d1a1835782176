import { messageOf } from "../../core/errors.js";
import { findGitleaks, installGitleaks } from "../../oracles/secrets/install.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

export async function checkGitleaks(env: NodeJS.ProcessEnv, install = false): Promise<Diagnosis> {
  const { ok, note, problem } = diagnosing("gitleaks");
  try {
    const path = install ? await installGitleaks(env) : findGitleaks(env);
    return path
      ? ok(path)
      : note("Not found, so secretlint scans, which knows fewer kinds of secret.", "Run `converge doctor --fix`.");
  } catch (error) {
    return problem("Not installed.", messageOf(error));
  }
}
