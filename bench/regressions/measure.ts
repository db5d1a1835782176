import { z } from "zod";
import { severities, type Finding } from "../../src/core/finding.js";
import { decidingGates } from "../../src/core/report.js";
import { openBudget, type Deps } from "../../src/engine/deps.js";
import { gateInputOf, scanBranch, withPanel, type Branch } from "../../src/engine/local/review.js";
import { wantsAnswer } from "../../src/gate/findings.js";
import { judge } from "../../src/gate/judge.js";
import { git } from "../../src/git/git.js";
import { emptyLedger } from "../../src/ledger/ledger.js";
import { dataRule } from "../../src/models/prompt.js";
import type { Model } from "../../src/models/types.js";
import { fence } from "../../src/text/escape.js";
import { clip } from "../../src/text/words.js";
import { matchReferences } from "../quality/match.js";
import { listIn, recorded, type Call } from "./calls.js";
import type { Commit } from "./history.js";

const bareRules = `Review this diff of a pull request, and report the bugs that it introduces. ${dataRule}

Report only what the author would fix once shown, and nothing on style. If there is no bug, report none.
failure: the input or state that triggers it, and what then goes wrong.
severity: high if it must not merge, medium if it should be fixed or answered first, as when something that worked \
now fails, low if the harm is slight.`;

const judgeRules = `A change to a project had a defect, which a later commit repaired. The references are the commits \
that blame the change, each with its message and diff. The candidates are review comments on the faulty change. \
${dataRule}

A candidate matches a reference when it names the defect that the reference repairs: the same cause, or the same \
failure, so that an author who acted on it would have made that repair needless. The wording, the proposed cure and the \
exact lines may differ. Being about the same lines is not enough, and neither is another defect, however real, or a \
general warning. Judge each candidate by itself: several may say the same.

For every candidate, give the numbers of the references that it matches. Often there is none.`;

const Remark = z.object({
  path: z.string(),
  line: z.number(),
  title: z.string(),
  failure: z.string(),
  severity: z.enum(severities),
});

type Comment = Pick<Finding, "path" | "line" | "severity" | "title" | "detail">;

const mostFixes = 4;
const fixChars = 16_000;

/** What one way of reviewing made of a commit. */
export interface Arm<T = Comment> {
  outcome: "pass" | "blocked" | "needs-answer" | "needs-human" | "pending";
  /** Open at the end. `stops`: it blocks, or wants an answer. */
  findings: (T & { stops: boolean })[];
  /** All that any model said, before quotes were checked and findings verified. */
  remarks: T[];
  calls: Call[];
}

const remarksIn = (calls: Call[]): Comment[] =>
  calls
    .flatMap((call) => listIn(call, "findings"))
    .flatMap((each) => Remark.safeParse(each).data ?? [])
    .map(({ failure, ...rest }) => ({ ...rest, detail: failure }));

/** The commit as a pull request by its author, under the config and rule files of its parent. */
async function open({ repository, sha, base }: Commit, deps: Deps): Promise<Branch> {
  const range = { base, mergeBase: base, head: sha, branch: "", baseBranch: "", description: sha };
  const { config, scanResult } = await scanBranch(repository, range, deps.env);
  const intent = { ...scanResult.intent, author: scanResult.change.commits[0]?.author.name ?? "" };
  return { config, scanResult: { ...scanResult, intent }, strict: true };
}

async function runGate(branch: Branch, deps: Deps) {
  const { budget, calls } = recorded(openBudget(branch, deps));
  const input = await withPanel(branch, gateInputOf(branch, emptyLedger, deps), deps, budget);
  const { report } = judge(input);
  const findings = report.findings.map((finding) => ({
    ...finding,
    stops: finding.blocking || wantsAnswer(finding, branch.config),
  }));
  const failsOnlyG6 = report.verdict === "blocked" && decidingGates(report).every(({ id }) => id === "G6");
  const needsAnswer = failsOnlyG6 && !findings.some(({ blocking }) => blocking);
  const arm: Arm = {
    outcome: needsAnswer ? "needs-answer" : report.verdict,
    findings,
    remarks: remarksIn(calls),
    calls,
  };
  const { selectivity, closed, panel } = report;
  return { ...arm, gates: decidingGates(report), selectivity, closed, notes: panel.notes };
}

const diffOf = ({ repository }: Commit, from: string, to: string) =>
  git(repository.root, ["diff-tree", "-p", "-M", from, to]);

async function runBare(commit: Commit, branch: Branch, model: Model, deps: Deps): Promise<Arm> {
  const { budget, calls } = recorded(openBudget(branch, deps));
  const task = fence(await diffOf(commit, commit.base, commit.sha), "diff");
  const schema = z.object({ findings: z.array(Remark) });
  const answer = await budget.ask(model, { name: "bare", system: bareRules, context: "", task, schema });
  if (!answer.ok) throw new Error(answer.problem);
  const remarks = remarksIn(calls);
  const findings = remarks.map((remark) => ({ ...remark, stops: remark.severity !== "low" }));
  const has = (severity: string) => remarks.some((remark) => remark.severity === severity);
  return { outcome: has("high") ? "blocked" : has("medium") ? "needs-answer" : "pass", findings, remarks, calls };
}

/** Whether a comment names the defect that a later fix repaired. Only this call sees later history. */
async function judgeAgainstFixes(commit: Commit, comments: Comment[], branch: Branch, model: Model, deps: Deps) {
  if (commit.fixes.length === 0) return () => false;
  const budget = openBudget(branch, deps);
  const references = await Promise.all(
    commit.fixes.slice(0, mostFixes).map(async (fix, number) => {
      const message = await git(commit.repository.root, ["log", "-1", "--no-show-signature", "--format=%B", fix, "--"]);
      const text = await budget.scrub(message + (await diffOf(commit, `${fix}^`, fix)));
      return `Reference ${number}:\n${fence(clip(text, fixChars))}`;
    }),
  );
  const prompt = { system: judgeRules, context: references.join("\n\n") };
  // With no line number, which the gate corrects, a remark and the finding made of it get one ruling.
  const textOf = ({ path, title, detail }: Comment) => `${path}: ${title}. ${detail}`;
  const numbersOf = await matchReferences(comments.map(textOf), prompt, model, budget);
  return (comment: Comment) => numbersOf(textOf(comment)).some((number) => number in references);
}

/** Reviews a commit with the gate and with one call on the bare diff, and scores both in one call to the judge. */
export async function measure(commit: Commit, deps: Deps) {
  const model = deps.models.available.find(({ trusted }) => trusted)!;
  const branch = await open(commit, deps);
  const [gate, bare] = await Promise.all([runGate(branch, deps), runBare(commit, branch, model, deps)]);
  const comments = [gate, bare].flatMap(({ findings, remarks }) => [...findings, ...remarks]);
  const namesDefect = await judgeAgainstFixes(commit, comments, branch, model, deps);
  const score = <T extends Comment>(comment: T) => ({ ...comment, namesDefect: namesDefect(comment) });
  const scored = (arm: Arm) => ({ ...arm, findings: arm.findings.map(score), remarks: arm.remarks.map(score) });
  const { project, sha, subject, fixes } = commit;
  return { project, sha, subject, fixes, gate: scored(gate), bare: scored(bare) };
}

export type Result = Awaited<ReturnType<typeof measure>>;
