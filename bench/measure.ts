import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { countTokens } from "gpt-tokenizer";
import { scratchDir } from "../test/support/scratch.js";
import { toolPath } from "../test/tools.js";

/** Real gitleaks where `.ci/tools` has installed it. */
export const scannerEnv = toolPath("gitleaks") ? { GITLEAKS_PATH: toolPath("gitleaks") } : {};

export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
export const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
export const round = (number, digits = 2) => Number(number.toFixed(digits));

/** What these calls to the local model server sent, with the answers' schemas, by OpenAI's tokenizer. */
export const promptTokens = (calls) =>
  calls.reduce(
    (sum, { text, schema }) => sum + countTokens(text + JSON.stringify(schema), { disallowedSpecial: new Set() }),
    0,
  );

/** Times `run`, which starts one of Converge's processes with the variables it is given, and notes what that used. */
export async function measure(run) {
  const file = join(scratchDir("peak"), "usage.json");
  const env = {
    ...scannerEnv,
    PEAK_FILE: file,
    NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, "peak.js"))}`,
  };
  const start = performance.now();
  const result = await run(env);
  const seconds = (performance.now() - start) / 1000;
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(file, "utf8"));
  return { result, seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, megabytes: Math.round(maxRSS / 1024) };
}
