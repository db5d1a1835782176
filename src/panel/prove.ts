import { posix } from "node:path";
import { z } from "zod";
import { languageOf } from "../code/languages.js";
import { moduleName } from "../code/nearness.js";
import { TextEdit } from "../core/edits.js";
import { messageOf } from "../core/errors.js";
import { currentProof, isAtLeast, type Finding, type Proof } from "../core/finding.js";
import { leastTokens } from "../core/usage.js";
import { need, needRule } from "../models/consult.js";
import { lookUp } from "../models/look-up.js";
import { asData, claimOf, dataRule } from "../models/prompt.js";
import { checkTest } from "../proof/check.js";
import { failureIn } from "../proof/output.js";
import type { Prover } from "../proof/prover.js";
import { rerunProof, type Rerun } from "../proof/rerun.js";
import { longestTest } from "../proof/rules.js";
import { isFixture, isTest } from "../triage/paths.js";
import { ask, verifiersFor, type RoundContext } from "./context.js";
import { evidenceFor } from "./evidence.js";

const proverRules = `A reviewer claims that a pull request has a defect. Write one small test that fails because of it. \
${dataRule}

The test is run on the code after the change and before it, with no network. It must call the project's real code, and \
assert the right behaviour for one concrete case, so that it passes where the defect is not. Where you can, use only \
what exists both before and after. It may join the project's tests, so write it in their style, and name it for the behaviour. \
Never copy or mock the code at fault, read source files, or depend on chance or the clock.
path: a new file, where the project keeps such tests and its runner finds them.
test: the whole file, under ${longestTest} characters; null if no test here can show the defect.
repair: if the faulty code is new in this change, the smallest edit to the source that makes the test pass, where search \
is text that its file has exactly once; otherwise null.
${needRule}`;

const ProofAnswer = z.object({ path: z.string(), test: z.string().nullable(), repair: TextEdit.nullable(), need });

const mostTries = 3;
const mostFindings = 8;
/** Verify must still be paid for. */
const tokensKept = 5 * leastTokens;

/** The opening of the project's test that is most like the one to write: its imports show how the code is reached. */
async function exampleFor(round: RoundContext, { path }: Finding): Promise<string> {
  const name = moduleName(path);
  const words = [name.split(/\W/)[0] ?? "", "test", "assert", "expect"].filter(Boolean);
  const hits = await round.reader.usesOf(words, languageOf(path)?.family).catch(() => []);
  const naming = new Set(hits.filter(({ text }) => text.includes(name)).map((hit) => hit.path));
  const fit = (test: string) =>
    4 * Number(posix.basename(test).includes(name)) +
    2 * Number(naming.has(test)) +
    Number(/test|spec/i.test(posix.basename(test).replace("conftest", ""))) +
    1 / (1 + posix.relative(posix.dirname(path), posix.dirname(test)).split("/").filter(Boolean).length);
  const tests = [...new Set(hits.map((hit) => hit.path))].filter((test) => isTest(test) && !isFixture(test));
  const [best] = tests.sort((a, b) => fit(b) - fit(a) || (a < b ? -1 : 1));
  return best ? `\nOne of the project's tests:\n${(await lookUp(round, [`${best}:1-60`])).text}` : "";
}

/** Gives the proof, or why the last try was none. */
async function tryToProve(round: RoundContext, prover: Prover, finding: Finding): Promise<Proof | string> {
  await prover.ready();
  round.progress("Writing and running tests for the findings");
  const [model = round.seating.models[0]!] = verifiersFor(round, finding.path);
  const context = (await Promise.all([evidenceFor(round, finding), exampleFor(round, finding)])).join("");
  let task = `Tests are run with:\n${asData(round.config.commands.testFile)}\nThe claim:\n${asData(claimOf(finding))}`;
  for (let tries = 1; ; tries++) {
    if (round.budget.tokensLeft() < tokensKept) return "too few tokens were left to write a test";
    const answer = (await ask(round, model, { name: "prove", system: proverRules, context, task, schema: ProofAnswer }))
      ?.value;
    if (!answer?.test) return answer ? "the model saw no way to test it" : "no model wrote a test";
    const trial = {
      path: posix.normalize(answer.path.trim()),
      test: `${answer.test.trimEnd()}\n`,
      repair: answer.repair,
    };
    const checked = await checkTest({ ...round, prover, scrub: round.budget.scrub }, finding, trial);
    if ("proof" in checked) return checked.proof;
    if (tries === mostTries || (await round.interrupted())) return `its last test showed nothing, as ${checked.why}`;
    task += `\n\nYour test proved nothing, as ${checked.why}:\n${asData({ ...trial, output: checked.output })}\nWrite a better one, or give null.`;
    await prover.ready();
  }
}

/** Where tests cannot run, the round goes on without them and says why. */
const noted = (round: RoundContext) => (error: unknown) =>
  void round.notes.add(`Tests did not run: ${messageOf(error)}`);

/** The findings, with a proof on each medium or high one that a test could show. To fail at that refutes nothing. */
export async function proveAll(round: RoundContext, findings: Finding[]): Promise<Finding[]> {
  const { prover } = round;
  if (!prover) return findings;
  const due = findings.filter((finding) => isAtLeast(finding.severity, "medium") && !currentProof(finding)?.test);
  const chosen = due.slice(0, mostFindings - prover.tried);
  prover.tried += chosen.length;
  if (due.length > chosen.length) round.notes.add(`Tests were written for only the first ${mostFindings} findings.`);
  return Promise.all(
    findings.map(async (finding) => {
      if (!chosen.includes(finding)) return finding;
      const result = await tryToProve(round, prover, finding).catch(noted(round));
      if (typeof result === "object") return { ...finding, proof: result };
      if (result) round.notes.add(`Finding ${finding.id} is not proven: ${result}.`);
      return finding;
    }),
  );
}

/** What a finding's own test says of it after a push, and the proof as it now stands. */
export async function recheckByProof(
  round: RoundContext,
  finding: Finding,
): Promise<{ state?: Rerun["state"]; proof?: Proof }> {
  const [{ prover, change, config }, { proof }] = [round, finding];
  if (!proof?.test || !prover) return { proof };
  const run = () => prover.run(proof);
  const rerun = await rerunProof({ ...finding, proof }, { files: change.files, config }, run).catch(noted(round));
  if (!rerun) return { proof };
  const output = rerun.state === "open" ? failureIn(await round.budget.scrub(rerun.output)) : proof.output;
  return { state: rerun.state, proof: { ...proof, output, stale: rerun.state === "unsettled" || undefined } };
}
