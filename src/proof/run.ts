import { stripVTControlCharacters } from "node:util";
import type { Config } from "../config/schema.js";
import type { Proof } from "../core/finding.js";
import type { Execution, Overlay, Sandbox } from "../core/sandbox.js";
import { anyOf } from "../text/words.js";

export interface TestRun {
  /** "broken": it did not load, was skipped or was killed, which says nothing about the code. */
  outcome: "passed" | "failed" | "broken";
  /** Not yet redacted. */
  output: string;
  /** Set where the command lacks a program: its name, or empty if the output gives none. */
  missing?: string;
}

/** `commands.testFile` for this file. Its name can come from a pull request, so it is quoted, and cannot be an option. */
export function testCommand({ commands }: Config, path: string): string {
  const word = `'${path.replace(/^-/, "./-").replaceAll("'", "'\\''")}'`;
  return (commands.testFile ?? "").replace(/(["']?)\$?(?:\{\{\s*file\s*\}\}|\{\s*file\s*\})\1/gi, () => word);
}

const didNotLoad = anyOf([
  /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|does not provide an export named|Failed to (load url|resolve)/,
  /(__vi(te_ssr)?_import_\d+__\.\w+\)?|\(0 ?, \w+\.\w+\)) is not a (function|constructor)/,
  /Transform failed|Test suite failed to run|Failed Suites|No test(s| files| suite) found|error TS\d+:/,
  /\b(Import|ModuleNotFound|Load)Error\b|AttributeError: module |ERROR collecting|no tests ran/,
  /\[(build|setup) failed\]|could not compile|COMPILATION ERROR/,
]);

export const ranNothing = anyOf(
  [
    /\bno tests? (files? )?(found|to run|ran|executed)|\[no test files\]/,
    /\b0 (passing|examples|runs)\b|\b(running|ran) 0 tests|^[#ℹ] pass 0$|^ 0 pass$|\bok\. 0 passed/,
    // The totals of pytest, vitest and jest, where all were skipped.
    /^(=+ | *Tests:? +)?\d+ (skipped|todo|xfailed|deselected)\b(?!.*passed)/,
  ],
  "im",
);

const wasSkipped = /\b[1-9]\d* (skipped|pending|xfailed)\b|\bskipped [1-9]|no tests to run/;

export function outcomeOf({ passed, exitCode, output }: Execution): TestRun["outcome"] {
  if (passed) return wasSkipped.test(output) || ranNothing.test(output) ? "broken" : "passed";
  // A shell ends with 126 or more where a program is missing or was killed.
  return exitCode === null || exitCode >= 126 || didNotLoad.test(output) ? "broken" : "failed";
}

const commandNotFound = 127;

/** The name goes into a note unredacted, so only a short and plain one is taken. */
function missingProgram({ exitCode, output }: Execution): string | undefined {
  const module = exitCode === 1 ? /^\S*python[\d.]*: No module named '?([a-z_\d]{1,20})\b/m.exec(output) : null;
  if (exitCode !== commandNotFound) return module?.[1];
  return /(?<![^\s/'"])([a-z][a-z\d._-]{0,19})['"]?: (?:command )?(?:not found|No such file)/.exec(output)?.[1] ?? "";
}

/** Runs a test that a model wrote, confined, on the head plus `overlay`. */
export async function runTest(
  sandbox: Sandbox,
  config: Config,
  { path, test }: Pick<Proof, "path" | "test">,
  overlay: Overlay = new Map(),
): Promise<TestRun> {
  const files = new Map([...overlay, [path, test]]);
  const runs = await sandbox.runConfined([testCommand(config, path)], config.commands.timeoutSeconds, files);
  const run = { ...runs[0]!, output: stripVTControlCharacters(runs[0]!.output) };
  const output = run.exitCode === null ? `${run.output}\nIt ${run.ending}.` : run.output;
  const missing = missingProgram(run);
  return missing === undefined ? { outcome: outcomeOf(run), output } : { outcome: "broken", output, missing };
}
