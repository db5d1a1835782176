import { headLines, type Change, type ChangedFile, type Reader } from "../core/change.js";
import { applyEdits, type TextEdit } from "../core/edits.js";
import { messageOf } from "../core/errors.js";
import type { Finding, Proof } from "../core/finding.js";
import type { Overlay } from "../core/sandbox.js";
import { unsteadySide } from "../core/steady.js";
import { whyTaken } from "../oracles/texts.js";
import { isInert, kindOf } from "../triage/paths.js";
import { baseOverlay } from "./base.js";
import { disguise } from "./disguise.js";
import { failureIn, isAtAssertion } from "./output.js";
import type { Prover } from "./prover.js";
import { whyNoProof } from "./rules.js";
import type { TestRun } from "./run.js";

// What a test proves. It must fail on the head, and pass on a version that differs from the head only in the project's
// own code: the merge base or, for new code, the head with a repair. No copy of the code and no `assert false` does both.

export interface ProofContext {
  prover: Prover;
  change: Change;
  reader: Reader;
  scrub: (text: string) => Promise<string>;
}

/** `repair` is an edit to the source that should make the test pass. It is needed only for new code. */
export type Trial = Pick<Proof, "path" | "test"> & { repair: TextEdit | null };

/** `why` completes "The test proves nothing, as". `output` is redacted. */
export type Checked = { proof: Proof } | { why: string; output?: string };

/** Whether the finding is in a run of lines that the change adds, and that replaces none. */
function isInNewLines(file: ChangedFile | undefined, { line }: Finding): boolean {
  return !!file?.hunks.some((hunk) => {
    const index = headLines(hunk).findIndex((each) => each.added && each.line === line);
    const marks = hunk.lines.map((text) => text[0]).join("");
    const at = [...marks.matchAll(/[+ ]/g)][index]?.index;
    return at !== undefined && !/-\\?\+*$/.test(marks.slice(0, at));
  });
}

async function repairedHead({ reader }: ProofContext, repair: TextEdit | null): Promise<Overlay | string> {
  if (!repair) return "the code is new, so it takes a repair that makes the test pass";
  if (kindOf(repair.path) !== "source") return "the repair is not to the project's source";
  return applyEdits(reader, [repair]).catch((error: unknown) => `the repair does not apply: ${messageOf(error)}`);
}

export async function checkTest(context: ProofContext, finding: Finding, trial: Trial): Promise<Checked> {
  const { prover, change, reader, scrub } = context;
  const shown = async ({ output }: TestRun) => failureIn(await scrub(output));
  const no = async (why: string, run?: TestRun) => ({ why, output: run && (await shown(run)) });

  const broken = whyNoProof(trial, change.files);
  if (broken) return no(broken);
  const taken = await whyTaken(reader, trial.path);
  if (taken) return no(taken);
  const onHead = await prover.run(trial);
  if (onHead.outcome === "passed") return no("it passes on the code under review");
  if (onHead.outcome === "broken") return no("it did not load, or did not finish", onHead);

  async function provedAgainst(kind: Proof["kind"], sides: { head: Overlay; good: Overlay }): Promise<Checked> {
    const unsteady = await unsteadySide(async (withChange) => {
      const { outcome } = await prover.run(trial, withChange ? sides.head : sides.good);
      return withChange ? outcome === "failed" : outcome !== "passed";
    });
    if (unsteady) return no("its result changes from run to run, or with the source's comments");
    return { proof: { kind, path: trial.path, test: trial.test, output: await shown(onHead) } };
  }

  const base = await baseOverlay(
    change.files.filter((file) => !isInert(file.path, file)),
    reader,
  );
  const beforeChange = base && (await disguise(reader, base));
  const onBase = beforeChange && (await prover.run(trial, beforeChange.good));
  if (beforeChange && onBase?.outcome === "passed") return provedAgainst("regression", beforeChange);

  const file = change.files.find(({ path }) => path === finding.path);
  if (onBase?.outcome !== "broken" && !isInNewLines(file, finding))
    return no(
      onBase ? "it fails before the change too" : "a binary file or a link in the change cannot be put back",
      onBase,
    );
  if (!isAtAssertion(onHead.output)) return no("the code is new, so it must fail at an assertion", onHead);
  const repaired = await repairedHead(context, trial.repair);
  if (typeof repaired === "string") return no(repaired);
  const sides = await disguise(reader, repaired);
  const onRepaired = await prover.run(trial, sides.good);
  return onRepaired.outcome === "passed"
    ? provedAgainst("reproduced", sides)
    : no("it fails with the repair too", onRepaired);
}
