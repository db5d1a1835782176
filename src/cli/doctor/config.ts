import { configProblem } from "../../config/parse.js";
import { configPaths } from "../../core/policy.js";
import { readText } from "../workflows/files.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

export const readConfigText = async (root: string): Promise<string | undefined> =>
  (await Promise.all(configPaths.map((path) => readText(root, path)))).find((text) => text !== undefined);

export function checkConfig(text: string | undefined): Diagnosis {
  const { ok, problem } = diagnosing("config");
  const fault = configProblem(text);
  if (fault) return problem(fault, "Correct it. docs/config.md lists every key.");
  return ok(text === undefined ? "There is none, so the defaults apply." : "It is valid.");
}
