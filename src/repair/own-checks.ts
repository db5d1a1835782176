import type { Config } from "../config/schema.js";
import { addedLines, removedLines, type Change, type ChangedFile, type Reader } from "../core/change.js";
import type { Sandbox } from "../core/sandbox.js";
import { runCommands } from "../oracles/commands.js";
import type { Scrub } from "../oracles/secrets/redact.js";
import { baseText } from "../oracles/texts.js";
import { listSome } from "../text/words.js";
import { isTest } from "../triage/paths.js";
import { decidesChecks, silencesCheck, touchesAssertions } from "./rules.js";

// A proposal is run with its own scripts and settings, so it can pass by changing them.

const isWorkflow = (path: string) => /^\.github\/(workflows|actions)\//.test(path);
const ignoresFailure =
  /\|\| *(true\b|:|exit 0|echo\b)|; *(true|exit 0)\b|continue-on-error: *true|passWithNoTests|--exit-zero|\bset \+e\b/;
/** A manifest's line that names a package and its version, or holds only brackets. */
const dependencyLine =
  /^\s*(["']?[\w@./-]+["']? *(?::|=|[<>=~]=) *["']?[\^~<>= ]*\d+\.[\w.*+-]*["']?|"\w*[dD]ependencies": *\{|[{}[\]]*),?\s*$/;

const withoutComma = (line: string) => line.trim().replace(/,$/, "");

function changedLines(file: ChangedFile): { added: string[]; removed: string[] } {
  const [added, removed] = [
    addedLines(file).map(({ text }) => withoutComma(text)),
    removedLines(file).map(withoutComma),
  ];
  return {
    added: added.filter((line) => !removed.includes(line)),
    removed: removed.filter((line) => !added.includes(line)),
  };
}

/** The files by which a change alters its own checks. Tests count where it has edited nothing for them to test. */
export function checkFilesOf({ files }: Change, config: Config): ChangedFile[] {
  const onlyTests = files.every(({ path }) => isTest(path));
  return files.filter((file) => {
    if (!decidesChecks(file.path, config) && !isWorkflow(file.path)) return onlyTests && touchesAssertions(file);
    const { added, removed } = changedLines(file);
    return file.status !== "modified" || ![...added, ...removed].every((line) => dependencyLine.test(line));
  });
}

/** Why a pass proves less than it seems to. Such a proposal is not recommended unless a judge has read it. */
export function doubtAbout(change: Change, config: Config): string | undefined {
  const edited = change.files.filter((file) => isTest(file.path) && touchesAssertions(file));
  const paths = [...checkFilesOf(change, config), ...edited, ...change.files.filter(silencesCheck)].map(
    ({ path }) => path,
  );
  return paths.length > 0 ? `It changes or silences its own checks, in ${listSome([...new Set(paths)])}.` : undefined;
}

/** Undefined where one of them cannot be put back. */
async function asAtBase(files: ChangedFile[], reader: Reader): Promise<Map<string, string | null> | undefined> {
  const texts = await reader.read(files.map(({ path }) => path));
  const base = new Map<string, string | null>();
  for (const file of files) {
    const head = texts.get(file.path);
    if (head === undefined || file.status === "renamed" || file.type) return undefined;
    const text = file.status === "added" ? null : baseText(file, head);
    if (text === undefined) return undefined;
    base.set(file.path, text);
  }
  return base;
}

/**
 * Why a proposal's pass does not count. Where the commands can run, they run with the base's scripts and settings.
 * `isTheTask`: every proposal edits such files, so that doing so is no fault in itself.
 */
export async function whyPassIsVoid(
  { change, reader, sandbox }: { change: Change; reader: Reader; sandbox?: Sandbox },
  { config, scrub, isTheTask }: { config: Config; scrub: Scrub; isTheTask: boolean },
): Promise<string | undefined> {
  const files = checkFilesOf(change, config);
  if (files.length === 0) return undefined;
  const paths = listSome(files.map(({ path }) => path));
  const base = sandbox && (await asAtBase(files, reader));
  const results = base ? await runCommands(sandbox, config, scrub, base) : [];
  const failed = results.find(({ passed }) => !passed);
  if (failed) return `The ${failed.name} command passes only with its own edit of ${paths}.`;

  const lenient = files.find((file) => changedLines(file).added.some((line) => ignoresFailure.test(line)));
  if (lenient) return `It makes ${lenient.path} ignore a failure.`;
  return results.length > 0 || isTheTask ? undefined : `It edits ${paths}, which decides whether it passes.`;
}
