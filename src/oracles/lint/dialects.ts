import type { Reader } from "../../core/change.js";
import { extensionOf, withoutProse } from "../languages.js";
import { parse } from "../parsers.js";
import { foldersAbove } from "../texts.js";
import type { LintProblem, SourceText } from "./linters.js";

/** What Git LFS, git-annex and Ansible Vault keep in a file's place. */
export const isPointerFile = (text: string): boolean =>
  /^(version https:\/\/\S+\/spec\/v1\r?\n(ext-.*\n)*oid \w+:|\/annex\/objects\/|\$ANSIBLE_VAULT;)/.test(text);

const templateTag =
  /\{%[-+]?\s*[a-z]+\b.{0,300}%\}|<%[-=_#]?\s.{0,300}%>|\{\{[-~]?\s*([#/][a-z]|\.[A-Z]|cookiecutter\.)/;
const placeholder = /(?<![=$])\{\{ ?[\w.]+( ?\|[^{}]{1,80})? ?\}\}|^#\s?(if|ifdef|ifndef|include|define) /;
const notebookCell = /^# (%%|In\[|Databricks notebook)/m;
const frontMatter = /^---\r?\n([^]*?\n)?---\r?\n/;

/** Whether something else rewrites this code before its language's parser sees it. */
export function isPreprocessed({ path, text }: SourceText, error: LintProblem): boolean {
  const code = withoutProse(path, text);
  const line = code.split("\n", error.line).at(-1) ?? "";
  if (templateTag.test(code) || placeholder.test(line)) return true;
  if (extensionOf(path) === "py") return /^\s*[%!]/.test(line) && notebookCell.test(text);
  return frontMatter.test(text) || text.startsWith("<?xml");
}

const babelConfigs = [".babelrc", ".babelrc.js", "babel.config.js", "babel.config.cjs", "babel.config.json"];
const stripsFlow = /preset-flow|flow-strip-types|"flow-bin"|@babel\/flow|react-native|metro-/;
const newerFlow = /^\s*(export (default )?|declare )?(component|hook) \w|\b(renders|as|keyof|infer|extends) [\w{[*?]/;

/** The paths, among JavaScript files that do not parse, that are written in Flow in a project that uses it. */
export async function writtenInFlow(sources: SourceText[], reader: Reader): Promise<string[]> {
  const scripts = sources.filter(({ path }) => /^[cm]?jsx?$/.test(extensionOf(path)));
  if (scripts.length === 0) return [];
  const problems = await parse(
    "babel",
    scripts.map(({ path, text }) => ({ path, text, flow: true })),
  );
  const typed = scripts.filter(({ text }, index) =>
    problems[index]?.every(({ line }) => newerFlow.test(text.split("\n", line).at(-1) ?? "")),
  );
  if (typed.length === 0) return [];

  const configsOf = (path: string) =>
    foldersAbove(path).flatMap((folder) =>
      [".flowconfig", "package.json", ...babelConfigs].map((name) => folder + name),
    );
  const configs = await reader.read([...new Set(typed.flatMap(({ path }) => configsOf(path)))]);
  const usesFlow = (config: string) =>
    config.endsWith(".flowconfig") ? configs.has(config) : stripsFlow.test(configs.get(config) ?? "");
  return typed.map(({ path }) => path).filter((path) => configsOf(path).some(usesFlow));
}
