import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { scratchDir } from "../test/support/scratch.js";
import { toolPath } from "../test/tools.js";

/** Real gitleaks where `.ci/tools` has installed it. */
export const scannerEnv = toolPath("gitleaks") ? { GITLEAKS_PATH: toolPath("gitleaks") } : {};

export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
export const round = (number, digits = 2) => Number(number.toFixed(digits));

/** Times `run`, which starts one of Converge's processes with the variables it is given, and notes its peak memory. */
export async function measure(run) {
  const file = join(scratchDir("peak"), "kilobytes");
  const env = {
    ...scannerEnv,
    PEAK_FILE: file,
    NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, "peak.js"))}`,
  };
  const start = performance.now();
  const result = await run(env);
  const seconds = (performance.now() - start) / 1000;
  return { result, seconds, megabytes: Math.round(Number(readFileSync(file, "utf8")) / 1024) };
}
