import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";

export const gitleaksVersion = "8.30.1";

const program = process.platform === "win32" ? "gitleaks.exe" : "gitleaks";

/** Where `installGitleaks` puts it. */
export function installedPath(env: NodeJS.ProcessEnv): string {
  const cache =
    env.RUNNER_TOOL_CACHE || env.XDG_CACHE_HOME || env.LOCALAPPDATA || join(env.HOME || homedir(), ".cache");
  return resolve(cache, "converge", `gitleaks-${gitleaksVersion}-${process.arch}`, program);
}

/** `GITLEAKS_PATH` is taken at its word, so that a wrong one fails aloud. */
export function findGitleaks(env: NodeJS.ProcessEnv): string | undefined {
  const named = env.GITLEAKS_PATH?.trim();
  if (named) return resolve(named);
  // A relative folder could be in the checkout under review.
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return [installedPath(env), ...folders.map((folder) => join(folder, program))].find((path) => existsSync(path));
}
