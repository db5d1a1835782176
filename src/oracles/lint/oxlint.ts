import { basename, join } from "node:path";
import { z } from "zod";
import { extensionOf } from "../languages.js";
import { scanInScratch } from "../scratch.js";
import { homeOf, type Linter, type Source } from "./linter.js";

/** Those of oxlint's correctness rules that point at a defect rather than at a habit. */
const rules = `constructor-super for-direction getter-return no-class-assign no-compare-neg-zero no-const-assign
  no-constant-binary-expression no-debugger no-dupe-class-members no-dupe-else-if no-dupe-keys no-duplicate-case
  no-empty-character-class no-import-assign no-invalid-regexp no-loss-of-precision
  no-new-native-nonconstructor no-obj-calls no-self-assign no-setter-return no-this-before-super no-unreachable
  no-unsafe-finally no-unsafe-negation no-unsafe-optional-chaining use-isnan valid-typeof
  oxc/bad-array-method-on-arguments oxc/bad-char-at-comparison oxc/bad-comparison-sequence oxc/bad-min-max-func
  oxc/bad-object-literal-comparison oxc/bad-replace-all-arg oxc/const-comparisons oxc/missing-throw
  oxc/number-arg-out-of-range oxc/uninvoked-array-callback
  unicorn/no-invalid-fetch-options unicorn/no-invalid-remove-event-listener`.split(/\s+/);

const config = { categories: { correctness: "off" }, rules: Object.fromEntries(rules.map((rule) => [rule, "warn"])) };

const Diagnostic = z.object({
  filename: z.string(),
  message: z.string(),
  code: z.string().optional(),
  severity: z.string(),
  labels: z.array(z.object({ span: z.object({ line: z.number() }) })).default([]),
});
const Output = z.object({ diagnostics: z.array(Diagnostic) });

const nameOf = ({ path }: Source, index: number) =>
  `${index}${/\.d\.[cm]?ts$/.test(path) ? ".d" : ""}.${extensionOf(path)}`;

export const oxlint: Linter = async (sources) => {
  const home = homeOf("oxlint");
  const files = new Map(sources.map((source, index) => [nameOf(source, index), source.text]));
  const flags = ["--config", "rules.json", "--disable-nested-config", "--no-ignore", "--format", "json"];
  const output = await scanInScratch({
    program: process.execPath,
    args: [join(home, "bin/oxlint"), ...flags, ...files.keys()],
    files: files.set("rules.json", JSON.stringify(config)),
    foundCode: 1,
  });
  const { diagnostics } = Output.parse(JSON.parse(output));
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
};
