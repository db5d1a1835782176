import { addedLines, type ChangedFile, type Reader } from "../../core/change.js";
import { messageOf } from "../../core/errors.js";
import { findingId } from "../../core/finding.js";
import { listSome } from "../../text/words.js";
import { isFixture, isTest, kindOf } from "../../triage/paths.js";
import type { Draft, FindingSource, Oracle, OracleResult } from "../oracle.js";
import { extensionOf, isCode, isScript } from "../languages.js";
import { parse } from "../parsers.js";
import { baseText, hasNewText } from "../texts.js";
import { isPreprocessed, isPointerFile, writtenInFlow } from "./dialects.js";
import { oxlint, ruff, type Linter, type LintProblem, type SourceText } from "./linters.js";
import { isTemplatePath } from "./syntax.js";

interface Language {
  name: string;
  covers: (path: string) => boolean;
  linter: Linter;
}

type HeadText = SourceText & { file: ChangedFile };

function endingIn(...extensions: string[]): Language["covers"] {
  return (path) => extensions.includes(extensionOf(path));
}

/** oxlint is a native program, and the Action's bundle has it for one platform only. */
const scriptLinter: Linter = (sources) => oxlint(sources).catch(() => parse("babel", sources));

const languages: Language[] = [
  { name: "the JavaScript parser", covers: isScript, linter: scriptLinter },
  { name: "Ruff", covers: endingIn("py", "pyi"), linter: ruff },
  { name: "the JSON parser", covers: endingIn("json", "jsonc"), linter: (sources) => parse("json", sources) },
  { name: "the YAML parser", covers: endingIn("yml", "yaml"), linter: (sources) => parse("yaml", sources) },
  { name: "the TOML parser", covers: endingIn("toml"), linter: (sources) => parse("toml", sources) },
];

const advicePerFile = 3;
const machineWritten = /(^|\/)(node_modules|vendor|third_party|dist)\/|\.min\.js$/;

function canLint(file: ChangedFile): boolean {
  const { path } = file;
  const isGenerated = kindOf(path) === "lock" || machineWritten.test(path) || isTemplatePath(path);
  return !file.type && hasNewText(file) && languages.some(({ covers }) => covers(path)) && !isGenerated;
}

/** A parser stops at the first error, so a dismissal must end when the file is edited again. */
const syntaxSubject = ({ key }: ChangedFile) => `syntax ${key}`;
export const syntaxErrorId = (file: ChangedFile): string => findingId(lintSource.name, file.path, syntaxSubject(file));

export const lintSource: FindingSource = {
  name: "lint",
  description: "A lint or syntax error on a changed line",
  fixAs: "lint",
};

export const lint: Oracle = {
  source: lintSource,
  reads: (files) => files.filter(canLint).map(({ path }) => path),
  async check({ change, texts, reader }) {
    const files = change.files.filter(canLint);
    const heads = files.flatMap((file) => {
      const text = texts.get(file.path);
      return text === undefined || isPointerFile(text) ? [] : { file, path: file.path, text: withoutBom(text) };
    });
    const unread = files.flatMap(({ path }) => (texts.has(path) ? [] : `${path} could not be read for linting`));
    const results = await Promise.all(languages.map((language) => lintLanguage(language, heads, reader)));
    return {
      findings: results.flatMap(({ findings = [] }) => findings),
      unscanned: [...unread, ...results.flatMap(({ unscanned = [] }) => unscanned)],
    };
  },
};

const withoutBom = (text: string) => text.replace(/^\ufeff/, "");
const syntaxError = (problems: LintProblem[] = []) => problems.find(({ rule }) => !rule);

async function lintLanguage(language: Language, all: HeadText[], reader: Reader): Promise<OracleResult> {
  const heads = all.filter(({ path }) => language.covers(path));
  if (heads.length === 0) return {};
  try {
    const problems = await language.linter(heads.map(({ path, text }) => ({ path, text })));
    const failing = heads.filter((head, index) => {
      const error = syntaxError(problems[index]);
      // The parser of a programming language knows nothing of templates.
      return error && !(isCode(head.path) && isPreprocessed(head, error));
    });
    const inFlow = await writtenInFlow(failing, reader);
    const broken = failing.filter(({ path }) => !inFlow.includes(path));
    const parsed = await parsedBefore(broken, language, reader);
    const findings = heads.flatMap((head, index) => {
      const error = syntaxError(problems[index]);
      if (!error) return advice(head.file, problems[index] ?? []);
      return broken.includes(head) ? syntaxDraft(head, error, parsed.get(head.path)) : [];
    });
    return { findings };
  } catch (error) {
    const paths = listSome(heads.map(({ path }) => path));
    return { unscanned: [`${language.name} failed on ${paths}: ${messageOf(error).split("\n")[0]}`] };
  }
}

/** Leaves out the files that are new to this language. */
async function parsedBefore(heads: HeadText[], language: Language, reader: Reader): Promise<Map<string, boolean>> {
  const bases = heads.flatMap(({ file, text }) => {
    const path = file.previousPath ?? file.path;
    const base = file.status !== "added" && language.covers(path) ? baseText(file, text) : undefined;
    return base?.trim() ? { path, text: withoutBom(base), headPath: file.path } : [];
  });
  const problems = bases.length > 0 ? await language.linter(bases) : [];
  const failing = bases.filter((_, index) => syntaxError(problems[index]));
  const inFlow = await writtenInFlow(failing, reader);
  return new Map(bases.map((base) => [base.headPath, !failing.includes(base) || inFlow.includes(base.path)]));
}

/** A commit status cannot show code spans, and a bare comma or bracket does not read as a quotation. */
const quotePlainly = (message: string) => message.replace(/(?<= )`([^`"\w]{1,3})`/g, '"$1"');

function syntaxDraft({ file, path, text }: HeadText, error: LintProblem, parsed: boolean | undefined): Draft | [] {
  // What never parsed is a template, a dialect or a sample of bad input.
  if (parsed === false || (!parsed && isTest(path) && /fixture|testdata|invalid|broken/i.test(path))) return [];
  const lines = text.trimEnd().split("\n");
  const line = Math.min(error.line, lines.length);
  return {
    subject: syntaxSubject(file),
    path,
    line,
    blocking: parsed === true && !(isFixture(path) && /invalid|broken|bad|error|malformed/i.test(path)),
    title: `This file has a syntax error: ${quotePlainly(error.message)}`,
    detail: parsed ? "This file parsed before the change and no longer does." : "This new file does not parse.",
    quote: lines[line - 1]?.trim(),
  };
}

function advice(file: ChangedFile, problems: LintProblem[]): Draft[] {
  // Tests do odd things on purpose, and running them finds their mistakes.
  if (problems.length === 0 || isTest(file.path)) return [];
  const added = new Map(addedLines(file).map(({ line, text }) => [line, text.trim()]));
  return problems
    .filter(({ line }) => added.has(line))
    .toSorted((a, b) => a.line - b.line)
    .slice(0, advicePerFile)
    .map(({ line, message, rule }) => ({
      subject: `${rule} ${added.get(line)}`,
      path: file.path,
      line,
      blocking: false,
      title: `Likely mistake: ${quotePlainly(message)}`,
      detail: `Found by the built-in lint rule ${rule}.`,
      quote: added.get(line),
    }));
}
