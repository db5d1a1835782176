import { addedLines, type ChangedFile } from "../../core/change.js";
import { messageOf } from "../../core/errors.js";
import type { Finding } from "../../core/finding.js";
import { listSome } from "../../report/text.js";
import { isTest, kindOf } from "../../triage/paths.js";
import { toFindings, type Draft } from "../findings.js";
import { extensionOf, isScript } from "../languages.js";
import { baseText } from "../texts.js";
import type { Linter, Problem, Source } from "./linter.js";
import { oxlint } from "./oxlint.js";
import { ruff } from "./ruff.js";
import { json, toml, yaml } from "./syntax.js";

interface Language {
  name: string;
  covers: (path: string) => boolean;
  linter: Linter;
}

interface Linted {
  findings: Finding[];
  unscanned: string[];
}

type Head = Source & { file: ChangedFile };

const endingIn = (...extensions: string[]) => {
  return (path: string) => extensions.includes(extensionOf(path));
};

const languages: Language[] = [
  { name: "oxlint", covers: isScript, linter: oxlint },
  { name: "Ruff", covers: endingIn("py", "pyi"), linter: ruff },
  { name: "the JSON parser", covers: endingIn("json", "jsonc"), linter: json },
  { name: "the YAML parser", covers: endingIn("yml", "yaml"), linter: yaml },
  { name: "the TOML parser", covers: endingIn("toml"), linter: toml },
];

const advicePerFile = 3;
const machineWritten = /(^|\/)(node_modules|vendor|third_party|dist)\/|\.min\.js$/;

export const canLint = ({ path }: ChangedFile): boolean =>
  languages.some(({ covers }) => covers(path)) && kindOf(path) !== "lock" && !machineWritten.test(path);

export async function lint(files: ChangedFile[], texts: Map<string, string>): Promise<Linted> {
  const heads = files.flatMap((file) => {
    const text = texts.get(file.path);
    return text === undefined ? [] : { file, path: file.path, text: withoutBom(text) };
  });
  const unread = files
    .filter(({ path }) => !texts.has(path))
    .map(({ path }) => `${path} could not be read for linting`);
  const results = await Promise.all(languages.map((language) => lintLanguage(language, heads)));
  return {
    findings: results.flatMap(({ findings }) => findings),
    unscanned: [...unread, ...results.flatMap(({ unscanned }) => unscanned)],
  };
}

const withoutBom = (text: string) => text.replace(/^\ufeff/, "");
const syntaxError = (problems: Problem[] = []) => problems.find(({ rule }) => !rule);

async function lintLanguage(language: Language, all: Head[]): Promise<Linted> {
  const heads = all.filter(({ path }) => language.covers(path));
  if (heads.length === 0) return { findings: [], unscanned: [] };
  try {
    const problems = await language.linter(heads);
    const failing = heads.filter((_, index) => syntaxError(problems[index]));
    const parsed = await parsedBefore(failing, language);
    const drafts = heads.flatMap((head, index) => {
      const error = syntaxError(problems[index]);
      return error ? syntaxDraft(head, error, parsed.get(head.path)) : advice(head.file, problems[index] ?? []);
    });
    return { findings: toFindings("lint", drafts), unscanned: [] };
  } catch (error) {
    const paths = listSome(heads.map(({ path }) => path));
    return { findings: [], unscanned: [`${language.name} failed on ${paths}: ${messageOf(error).split("\n")[0]}`] };
  }
}

/** Leaves out the files that are new to this language. */
async function parsedBefore(heads: Head[], language: Language): Promise<Map<string, boolean>> {
  const bases = heads.flatMap(({ file, text }) => {
    const path = file.previousPath ?? file.path;
    const base = file.status !== "added" && language.covers(path) ? baseText(file, text) : undefined;
    return base?.trim() ? { path, text: withoutBom(base), headPath: file.path } : [];
  });
  const problems = bases.length > 0 ? await language.linter(bases) : [];
  return new Map(bases.map(({ headPath }, index) => [headPath, !syntaxError(problems[index])]));
}

function syntaxDraft({ path, text }: Head, error: Problem, parsed: boolean | undefined): Draft[] {
  // What never parsed is a template, a dialect or a sample of bad input.
  if (parsed === false || (!parsed && isTest(path) && /fixture|testdata|invalid|broken/i.test(path))) return [];
  const lines = text.trimEnd().split("\n");
  const line = Math.min(error.line, lines.length);
  return [
    {
      subject: "syntax",
      path,
      line,
      blocking: parsed === true,
      title: `Syntax error: ${error.message}`,
      detail: parsed ? "This file parsed before the change and no longer does." : "This new file does not parse.",
      quote: lines[line - 1]?.trim(),
    },
  ];
}

function advice(file: ChangedFile, problems: Problem[]): Draft[] {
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
      title: message,
      detail: `Found by the built-in lint rule ${rule}.`,
      quote: added.get(line),
    }));
}
