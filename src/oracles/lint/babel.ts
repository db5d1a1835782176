import { parse, type ParserOptions, type ParserPlugin } from "@babel/parser";
import { extensionOf } from "../languages.js";
import type { LintProblem, SourceText } from "./linters.js";

/** Who runs the file is unknown, so whatever a module, a script or CommonJS allows is allowed. */
const options: ParserOptions = {
  sourceType: "unambiguous",
  allowAwaitOutsideFunction: true,
  allowNewTargetOutsideFunction: true,
  allowReturnOutsideFunction: true,
  allowUndeclaredExports: true,
  attachComment: false,
};

const standard: ParserPlugin[] = [
  "decoratorAutoAccessors",
  "deferredImportEvaluation",
  "deprecatedImportAssert",
  "explicitResourceManagement",
  "sourcePhaseImports",
];

const extensions: ParserPlugin[] = [["flow", { all: true }], "doExpressions", "exportDefaultFrom", "throwExpressions"];

function pluginsFor({ path, flow }: SourceText): ParserPlugin[] {
  const extension = extensionOf(path);
  if (!extension.includes("ts")) return ["jsx", ...(flow ? extensions : [])];
  const typescript: ParserPlugin = ["typescript", { dts: /\.d\.([^/.]+\.)?[cm]?ts$/.test(path) }];
  return extension === "tsx" ? [typescript, "jsx"] : [typescript];
}

function problemsOf(source: SourceText, decorators: ParserPlugin): LintProblem[] {
  try {
    parse(source.text, { ...options, plugins: [...pluginsFor(source), ...standard, decorators] });
    return [];
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const { loc } = error as { loc?: { line: number } };
    return [{ line: loc?.line ?? 1, message: error.message.replace(/\.? \(\d+:\d+\)$/, "") }];
  }
}

/** Syntax alone, on any platform. */
export function babel(sources: SourceText[]): LintProblem[][] {
  return sources.map((source) => {
    // Like oxlint, it leaves a marked file to Flow, whose newer syntax it does not know.
    if (/^\s*(#!.*\s*)?\/[/*][^]{0,2000}?@(no)?flow\b/.test(source.text)) return [];
    const problems = problemsOf(source, "decorators-legacy");
    return problems.length > 0 && problemsOf(source, "decorators").length === 0 ? [] : problems;
  });
}
