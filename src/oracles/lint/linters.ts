import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Diagnostic } from "@astral-sh/ruff-wasm-nodejs";
import { z } from "zod";
import { extensionOf } from "../languages.js";
import { scanInScratch, scanSeconds } from "../scratch.js";
import { keepWasmUnoptimised, threadOf } from "../../threads/thread.js";

export interface SourceText {
  path: string;
  text: string;
  /** Whether JavaScript may hold Flow's types. */
  flow?: boolean;
}

export interface LintProblem {
  line: number;
  message: string;
  /** Absent for a syntax error. */
  rule?: string;
}

/** Gives the problems of each source, in order. It sees text alone, never the repository's config. */
export type Linter = (sources: SourceText[]) => Promise<LintProblem[][]> | LintProblem[][];

/** A native module or a WASM file cannot be bundled, so the Action's bundle carries such a package beside it. */
function packageFolder(name: string): string {
  const carried = join(import.meta.dirname, "linters", name);
  return existsSync(carried) ? carried : dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
}

/** Those of oxlint's correctness rules that point at a defect rather than at a habit. */
const oxlintRules = `constructor-super for-direction getter-return no-class-assign no-compare-neg-zero no-const-assign
  no-constant-binary-expression no-debugger no-dupe-class-members no-dupe-else-if no-dupe-keys no-duplicate-case
  no-empty-character-class no-import-assign no-invalid-regexp no-loss-of-precision
  no-new-native-nonconstructor no-obj-calls no-self-assign no-setter-return no-this-before-super no-unreachable
  no-unsafe-finally no-unsafe-negation no-unsafe-optional-chaining use-isnan valid-typeof
  oxc/bad-array-method-on-arguments oxc/bad-char-at-comparison oxc/bad-comparison-sequence oxc/bad-min-max-func
  oxc/bad-object-literal-comparison oxc/bad-replace-all-arg oxc/const-comparisons oxc/missing-throw
  oxc/number-arg-out-of-range oxc/uninvoked-array-callback
  unicorn/no-invalid-fetch-options unicorn/no-invalid-remove-event-listener`.split(/\s+/);

const oxlintConfig = {
  categories: { correctness: "off" },
  rules: Object.fromEntries(oxlintRules.map((rule) => [rule, "warn"])),
};

const OxlintDiagnostic = z.object({
  filename: z.string(),
  message: z.string(),
  code: z.string().optional(),
  severity: z.string(),
  labels: z.array(z.object({ span: z.object({ line: z.number() }) })).default([]),
});
const OxlintOutput = z.object({ diagnostics: z.array(OxlintDiagnostic) });

const nameOf = ({ path }: SourceText, index: number) =>
  `${index}${/\.d\.[cm]?ts$/.test(path) ? ".d" : ""}.${extensionOf(path)}`;

export async function oxlint(sources: SourceText[]): Promise<LintProblem[][]> {
  const home = packageFolder("oxlint");
  const files = new Map(sources.map((source, index) => [nameOf(source, index), source.text]));
  const flags = ["--config", "rules.json", "--disable-nested-config", "--no-ignore", "--format", "json"];
  const output = await scanInScratch({
    program: process.execPath,
    args: [join(home, "bin/oxlint"), ...flags, ...files.keys()],
    files: files.set("rules.json", JSON.stringify(oxlintConfig)),
    foundCode: 1,
  });
  const { diagnostics } = OxlintOutput.parse(JSON.parse(output));
  return sources.map((source, index) => {
    const name = nameOf(source, index);
    return diagnostics
      .filter(({ filename }) => basename(filename) === name)
      .filter(({ code, severity }) => code ?? severity === "error")
      .map(({ message, code, severity, labels }) => ({
        // With two labels, such as a declaration and its duplicate, the later one is the mistake.
        line: Math.max(1, ...labels.map(({ span }) => span.line)),
        message,
        // Our rules only warn, so an error comes from the parser.
        rule: severity === "error" ? undefined : code,
      }));
  });
}

/** Pyflakes and Pylint rules that point at a defect: no unused names, and no style. */
const select = "F50 F52 F60 F63 F70 F811 F821 F823 F901 PLE01 PLE0302 PLE1142 B012 B016 B025".split(" ");
const settings = { "target-version": "py314", lint: { select } };

const ruffProgram = `
  const { parentPort, workerData: { home, settings } } = require("node:worker_threads");
  const { Workspace, PositionEncoding } = require(home);
  const workspace = new Workspace(settings, PositionEncoding.Utf16);
  parentPort.on("message", (texts) => parentPort.postMessage(texts.map((text) => workspace.check(text))));`;

function startRuff(): Worker {
  keepWasmUnoptimised();
  const home = packageFolder("@astral-sh/ruff-wasm-nodejs");
  return new Worker(ruffProgram, { eval: true, workerData: { home, settings }, execArgv: [], stderr: true });
}

const askRuff = threadOf(startRuff, scanSeconds);

export const ruff: Linter = async (sources) => {
  const results = (await askRuff(sources.map(({ text }) => text))) as Diagnostic[][];
  return results.map((diagnostics, index) => {
    // A stub may use a name before it is defined, and Ruff cannot be told that this text is one.
    const isStub = sources[index]?.path.endsWith(".pyi");
    return diagnostics
      .map(({ code, message, start_location }) => ({
        line: start_location.row,
        message,
        rule: code && code !== "invalid-syntax" ? code : undefined,
      }))
      .filter(({ rule }) => !(isStub && rule));
  });
};
