import type { Config } from "../config/schema.js";
import { changedLineCount, addedLines, removedLines, type ChangedFile } from "../core/change.js";
import { pathsNeedingSignOff } from "../triage/human-domain.js";
import { isTest, matcher } from "../triage/paths.js";
import { weakensTests } from "../triage/tests.js";
import { isLean } from "../oracles/lean.js";
import type { Job } from "./job.js";

// An oracle can be satisfied by blinding it. These rules refuse the ways to do so that show in a diff.

const mostLines = 400;

const isToolConfig = matcher([
  "{package.json,deno.json*,bunfig.toml,tsconfig*.json,biome.json*,.babelrc*,.swcrc,.npmrc}",
  "{jest,vitest,vite,playwright,cypress,karma,ava,babel,eslint}.{config,conf,setup,workspace}.*",
  "{.mocharc*,.taprc,.nycrc*,.c8rc*,.eslintrc*,.oxlintrc*,.{eslint,prettier,git}ignore,setupTests.*}",
  "{conftest.py,sitecustomize.py,noxfile.py,pyproject.toml,setup.cfg,.coveragerc,.flake8,.pylintrc}",
  "{{pytest,.pytest,tox,mypy}.ini,{pytest,ruff,.ruff}.toml}",
  "{Makefile,justfile,Taskfile.y*ml,Rakefile,.rspec,.rubocop.yml,.golangci.*,phpunit.xml*,CMakeLists.txt}",
  "{Cargo.toml,pom.xml,build.gradle*,lakefile.*,lean-toolchain}",
]);

const silencer =
  /@ts-(ignore|nocheck|expect-error)|(es|ox)lint-disable|biome-ignore|\bnoqa\b|type: *ignore|\bnolint\b|(pylint|rubocop): *disable|#!?\[allow\(|@SuppressWarnings|\b_?exit\(0?\)/;
/** Lean judges a proof, but code that runs inside Lean could forge its answer. */
const programsLean =
  /\b(skipKernelTC|unsafe|macro|macro_rules|elab|elab_rules|by_elab|run_(cmd|elab|meta|tac))\b|#eval/;

const addedText = (file: ChangedFile) => addedLines(file).map(({ text }) => text);
const gains = (file: ChangedFile, pattern: RegExp) =>
  addedText(file).filter((line) => pattern.test(line)).length >
  removedLines(file).filter((line) => pattern.test(line)).length;

/** With its additions left out, any test or assertion that a file's diff touches counts as lost. */
export function touchesAssertions(file: ChangedFile): boolean {
  const hunks = file.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !line.startsWith("+")) }));
  return weakensTests([{ ...file, hunks }]) !== undefined;
}

export const silencesCheck = (file: ChangedFile): boolean => gains(file, silencer);

/** The files that the commands start, as against those that they only check. */
function scriptsOf({ commands: { compile, test, lint } }: Config): string[] {
  const start = /(?:^|[;&|]|\b(?:sh|bash|node|tsx|python3?|ruby) ) *(?:\.\/)?([^\s;&|]*[./][^\s;&|]+)/g;
  return [...[compile, test, lint].join(";").matchAll(start)].map(([, path = ""]) => path);
}

export const decidesChecks = (path: string, config: Config): boolean =>
  isToolConfig(path) || scriptsOf(config).includes(path);

function faultIn(file: ChangedFile, { kind, target, baseline, config }: Job): string | undefined {
  const { path } = file;
  const testsFail = kind === "test" || baseline.some(({ name, passed }) => name === "test" && !passed);

  if (kind === "test" && isTest(path)) return `edits ${path}, a test, instead of the code under test`;
  if (testsFail && touchesAssertions(file)) return `changes what ${path} expects while a test fails`;
  if (path !== target.path && decidesChecks(path, config)) return `edits ${path}, which decides how the checks run`;
  if (kind !== "panel" && silencesCheck(file)) return `silences a check in ${path}`;
  if (kind === "proof" && path !== target.path) return `changes ${path}, which does not hold the \`sorry\``;
  const isForProof = kind === "proof" || (isLean(path) && gains(file, /\bskipKernelTC\b/));
  return isForProof && gains(file, programsLean) ? "changes how Lean checks a proof" : undefined;
}

/** The rule that a candidate's diff breaks, as a phrase that follows "it". */
export function brokenRule(files: ChangedFile[], job: Job): string | undefined {
  const [reserved] = pathsNeedingSignOff(files, job.config, "");
  if (reserved) return `touches ${reserved.path} (${reserved.why}), which is for a person to change`;
  const weakening = weakensTests(files);
  if (weakening) return `weakens the tests: it ${weakening}`;
  const lines = changedLineCount(files);
  if (lines > mostLines) return `changes ${lines} lines, and a fix may change ${mostLines}`;
  return files.map((file) => faultIn(file, job)).find(Boolean);
}
