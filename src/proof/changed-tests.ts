import { stripVTControlCharacters } from "node:util";
import type { Config } from "../config/schema.js";
import { addedLines, type ChangedFile, type Reader } from "../core/change.js";
import { findingId, type Finding } from "../core/finding.js";
import type { Overlay, Sandbox } from "../core/sandbox.js";
import { isCode, withoutComments } from "../oracles/languages.js";
import { baseText } from "../oracles/texts.js";
import { code } from "../text/escape.js";
import { listSome } from "../text/words.js";
import { isRunnableTest, testFileOf, type TestedChange } from "../triage/changed-tests.js";
import { baseOverlay } from "./base.js";
import { ranNothing, testCommand } from "./run.js";

/** With more, none is run: the advice speaks of them all. */
const mostFiles = 20;
/** For all the runs together. */
const mostSeconds = 300;

/**
 * Advice where the changed tests all pass on the head and on the base's source. They are the author's code, so they
 * run as the project's commands do. `open` is called only if there is something to run.
 * The advice is never about `proofPaths`: the test of a regression passes on the base by design.
 */
export async function adviceOnTests(
  { sources, tests, product }: TestedChange,
  reader: Reader,
  config: Config,
  open: () => Promise<Sandbox>,
  proofPaths: string[] = [],
): Promise<Finding[]> {
  const candidates = [...new Set(tests.map(({ path }) => testFileOf(path)))].filter(isCode);
  const texts = await reader.read([...candidates, ...sources.map(({ path }) => path)]);
  // One that cannot be read may be the one that notices.
  if (candidates.some((path) => !texts.has(path))) return [];
  const paths = candidates.filter((path) => isRunnableTest(path, texts.get(path)!));
  const isAltered = (file: ChangedFile) => altersCode(file, texts.get(file.path) ?? "");
  const authored = paths.filter((path) => !proofPaths.includes(path));
  const subject = tests.find((file) => authored.includes(file.path) && isAltered(file));
  if (!subject || paths.length > mostFiles || !sources.some(isAltered)) return [];
  const base = await baseOverlay(product, reader);
  if (!base) return [];

  const sandbox = await open();
  const deadline = Date.now() + 1000 * Math.min(mostSeconds, config.commands.timeoutSeconds);
  async function passes(path: string, overlay?: Overlay): Promise<boolean> {
    const seconds = Math.ceil((deadline - Date.now()) / 1000);
    if (seconds <= 0) return false;
    const [run] = await sandbox.run([testCommand(config, path)], seconds, overlay);
    return !!run?.passed && !ranNothing.test(stripVTControlCharacters(run.output));
  }
  // The base comes first, so a test that notices the change costs one run. Any other failure leaves nothing to say.
  for (const overlay of [base, undefined]) for (const path of paths) if (!(await passes(path, overlay))) return [];
  return [advice(subject, authored)];
}

function altersCode(file: ChangedFile, head: string): boolean {
  const bare = (text: string) => withoutComments(file.path, text).replace(/\s+/g, "");
  const base = baseText(file, head);
  return isCode(file.path) && base !== undefined && bare(base) !== bare(head);
}

function advice(subject: ChangedFile, paths: string[]): Finding {
  const pass = paths.length > 1 ? "pass" : "passes";
  return {
    // A change gets one, whichever file it is on, so a dismissal holds after a push.
    id: findingId("tests", "", "unnoticed"),
    source: "tests",
    path: subject.path,
    line: addedLines(subject).find(({ text }) => text.trim())?.line ?? 1,
    severity: "low",
    blocking: false,
    state: "open",
    title: "The changed tests also pass without this change",
    detail:
      `${listSome(paths.map(code))} still ${pass} with the source put back as it is on the base branch. ` +
      "If the change fixes or adds behaviour, add a test that fails without it. For a refactoring, this is as it should be.",
  };
}
