import type { Config } from "../config/schema.js";
import { addedLines, changedLineCount, removedLines, type ChangedFile } from "../core/change.js";
import { runCommands } from "../oracles/commands.js";
import { isLean } from "../oracles/lean.js";
import type { Scrub } from "../oracles/secrets/redact.js";
import { baseOverlay } from "../proof/base.js";
import { listSome } from "../text/words.js";
import { pathsNeedingSignOff } from "../triage/human-domain.js";
import { isTest, matcher } from "../triage/paths.js";
import { isTestConfig, weakensTests } from "../triage/tests.js";
import { specialCases } from "./proof.js";
import type { RepairContext, RunState } from "./types.js";

// A check can be passed by disabling it. These rules refuse the ways to do so that show in a diff.

const mostLines = 400;

const isOtherToolConfig = matcher([
  "{biome.json*,eslint.{config,conf,setup,workspace}.*,.nycrc*,.c8rc*,.eslintrc*,.oxlintrc*,.{eslint,prettier,git}ignore}",
  "{.coveragerc,.flake8,.pylintrc,mypy.ini,{ruff,.ruff}.toml,.rubocop.yml,.golangci.*,lakefile.*,lean-toolchain}",
]);

const silencer =
  /@ts-(ignore|nocheck|expect-error)|(es|ox)lint-disable|biome-ignore|\bnoqa\b|type: *ignore|\bnolint\b|(pylint|rubocop): *disable|#!?\[allow\(|@SuppressWarnings|\b_?exit\(0?\)/;
/** Lean judges a proof, but code that runs inside Lean could forge its answer. */
const programsLean =
  /\b(skipKernelTC|unsafe|macro|macro_rules|elab|elab_rules|by_elab|run_(cmd|elab|meta|tac))\b|#eval/;

const addedText = (file: ChangedFile) => addedLines(file).map(({ text }) => text);
const addsMatches = (file: ChangedFile, pattern: RegExp) =>
  addedText(file).filter((line) => pattern.test(line)).length >
  removedLines(file).filter((line) => pattern.test(line)).length;

/** With its additions left out, any test or assertion that a file's diff touches counts as lost. */
function touchesAssertions(file: ChangedFile): boolean {
  const hunks = file.hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.filter((line) => !line.startsWith("+")) }));
  return weakensTests([{ ...file, hunks }]) !== undefined;
}

const silencesCheck = (file: ChangedFile): boolean => addsMatches(file, silencer);

/** The files that the commands start, as against those that they only check. */
function scriptsOf({ commands: { compile, test, lint, testFile } }: Config): string[] {
  const start = /(?:^|[;&|]|\b(?:sh|bash|node|tsx|python3?|ruby) ) *(?:\.\/)?([^\s;&|]*[./][^\s;&|]+)/g;
  return [...[compile, test, lint, testFile].join(";").matchAll(start)].map(([, path = ""]) => path);
}

const decidesChecks = (path: string, config: Config): boolean =>
  isTestConfig(path) || isOtherToolConfig(path) || scriptsOf(config).includes(path);

/** Tools read settings from hidden files and from these, and load what is in these folders before the real thing. */
const isReadByTools = matcher([
  ".*",
  "{*.config.*,*.pth,usercustomize.py,setup.py,build.rs,go.mod,go.work,Gemfile,GNUmakefile,jsconfig.json}",
  "{node_modules,site-packages,venv,vendor}",
]);

/** `python -m pytest` would run a `pytest.py` at the root. */
const hidesRunner = (path: string, { commands }: Config) =>
  /^\w+(\.py$|\/__(init|main)__\.py$)/.test(path) &&
  Object.values(commands).some((command) => new RegExp(`-m +${/^\w+/.exec(path)?.[0]}\\b`).test(String(command)));

function addOrDeleteRule({ path, status }: ChangedFile, { target, verifier, proof, config }: RepairContext) {
  if (status === "modified") return undefined;
  const verb = status === "added" ? "adds" : "deletes";
  if (decidesChecks(path, config) || isReadByTools(path) || hidesRunner(path, config))
    return `${verb} ${path}, which may decide how the checks run`;
  if (status === "added") return undefined;
  if (isTest(path)) return `deletes ${path}, a test`;
  // A scan or a linter has nothing to say about a file that is gone.
  const isAtFault = path === target.path || target.detail.includes(path);
  return isAtFault && verifier === "oracle" && !proof ? `deletes ${path} instead of fixing it` : undefined;
}

function ruleBrokenBy(file: ChangedFile, context: RepairContext): string | undefined {
  const { kind, target, proof, keptTests, baseline, change, config } = context;
  const { path } = file;
  const testsFail = kind === "test" || baseline.some(({ name, passed }) => name === "test" && !passed);

  if ([proof, ...keptTests].some((test) => test?.path === path)) return `edits ${path}, the test that verifies a fix`;
  if (proof && specialCases(file, proof, change.files)) return `special-cases the test in ${path}`;
  if (kind === "test" && isTest(path)) return `edits ${path}, a test, instead of the code under test`;
  if (testsFail && touchesAssertions(file)) return `changes what ${path} expects while a test fails`;
  if (path !== target.path && decidesChecks(path, config)) return `edits ${path}, which decides how the checks run`;
  if (kind !== "panel" && silencesCheck(file)) return `silences a check in ${path}`;
  if (kind === "proof" && path !== target.path) return `changes ${path}, which does not hold the \`sorry\``;
  const isForProof = kind === "proof" || (isLean(path) && addsMatches(file, /\bskipKernelTC\b/));
  return isForProof && addsMatches(file, programsLean) ? "changes how Lean checks a proof" : undefined;
}

/** The rule that a candidate's diff breaks, as a phrase that follows "it". */
export function brokenRule(files: ChangedFile[], context: RepairContext): string | undefined {
  const [reserved] = pathsNeedingSignOff(files, context.config, "");
  if (reserved) return `touches ${reserved.path} (${reserved.why}), which is for a person to change`;
  const weakening = weakensTests(files);
  if (weakening) return `weakens the tests: it ${weakening}`;
  const lines = changedLineCount(files);
  if (lines > mostLines) return `changes ${lines} lines, and a fix may change ${mostLines}`;
  return files.map((file) => addOrDeleteRule(file, context) ?? ruleBrokenBy(file, context)).find(Boolean);
}

// In `select`, a proposal is run with its own scripts and settings, so it can pass by changing them.

const isWorkflow = (path: string) => /^\.github\/(workflows|actions)\//.test(path);
const ignoresFailure =
  /\|\| *(true\b|:|exit 0|echo\b)|; *(true|exit 0)\b|continue-on-error: *true|passWithNoTests|--exit-zero|\bset \+e\b/;
/** A manifest's line that names a package and its version, or holds only brackets. */
const dependencyLine =
  /^\s*(["']?[\w@./-]+["']? *(?::|=|[<>=~]=) *["']?[\^~<>= ]*\d+\.[\w.*+-]*["']?|"\w*[dD]ependencies": *\{|[{}[\]]*),?\s*$/;

const withoutComma = (line: string) => line.trim().replace(/,$/, "");

function changedLines(file: ChangedFile): { added: string[]; removed: string[] } {
  const added = addedText(file).map(withoutComma);
  const removed = removedLines(file).map(withoutComma);
  return {
    added: added.filter((line) => !removed.includes(line)),
    removed: removed.filter((line) => !added.includes(line)),
  };
}

/** The files by which a change alters its own checks. Tests count where it has edited nothing for them to test. */
export function checkFilesOf(files: ChangedFile[], config: Config): ChangedFile[] {
  const onlyTests = files.every(({ path }) => isTest(path));
  return files.filter((file) => {
    if (!decidesChecks(file.path, config) && !isWorkflow(file.path)) return onlyTests && touchesAssertions(file);
    const { added, removed } = changedLines(file);
    return file.status !== "modified" || ![...added, ...removed].every((line) => dependencyLine.test(line));
  });
}

/** Why a pass proves less than it seems to. Such a proposal is not recommended unless a judge has read it. */
export function doubtAbout(files: ChangedFile[], config: Config): string | undefined {
  const edited = files.filter((file) => isTest(file.path) && touchesAssertions(file));
  const paths = [...checkFilesOf(files, config), ...edited, ...files.filter(silencesCheck)].map(({ path }) => path);
  return paths.length > 0 ? `It changes or silences its own checks, in ${listSome([...new Set(paths)])}.` : undefined;
}

/**
 * Why a proposal's pass does not count. Where the commands can run, they run with the base's scripts and settings.
 * `allEditChecks`: every proposal edits such files, so that doing so is no fault in itself.
 */
export async function whyPassIsInvalid(
  { change, reader, sandbox }: Pick<RunState, "change" | "reader" | "sandbox">,
  { config, scrub, allEditChecks }: { config: Config; scrub: Scrub; allEditChecks: boolean },
): Promise<string | undefined> {
  const files = checkFilesOf(change.files, config);
  if (files.length === 0) return undefined;
  const paths = listSome(files.map(({ path }) => path));
  const base = sandbox && (await baseOverlay(files, reader));
  const results = base ? await runCommands(sandbox, config, scrub, base) : [];
  const failed = results.find(({ passed }) => !passed);
  if (failed) return `The ${failed.name} command passes only with its own edit of ${paths}.`;

  const lenient = files.find((file) => changedLines(file).added.some((line) => ignoresFailure.test(line)));
  if (lenient) return `It makes ${lenient.path} ignore a failure.`;
  return results.length > 0 || allEditChecks ? undefined : `It edits ${paths}, which decides whether it passes.`;
}
