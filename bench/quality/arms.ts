import { defaultConfig } from "../../src/config/schema.js";
import type { Finding } from "../../src/core/finding.js";
import { addUsage, noUsage, type Usage } from "../../src/core/usage.js";
import { openBudget, type Deps } from "../../src/engine/deps.js";
import { gateInputOf, scanBranch, type Branch } from "../../src/engine/local/review.js";
import { runPanel } from "../../src/engine/panel.js";
import { filesToRead } from "../../src/engine/summarize.js";
import { openRepository, resolveRange } from "../../src/git/branch.js";
import { emptyLedger } from "../../src/ledger/ledger.js";
import type { Budget } from "../../src/models/types.js";
import type { RoundContext } from "../../src/panel/context.js";
import type { Claim } from "../../src/panel/quotes.js";
import { seatingFor } from "../../src/panel/schedule.js";
import { asPending, tally } from "../../src/panel/tally.js";
import { locateRemarks, ReviewAnswer, trioOf, type Critic } from "../../src/panel/trio.js";
import { verify } from "../../src/panel/verify.js";
import type { Label, Pull } from "./dataset.js";

/** What one way of reviewing would have said, and what it cost. */
export interface Arm {
  name: string;
  comments: Claim[];
  usage: Usage;
}

const interrupted = () => Promise.resolve(false);

export async function openPull(clone: string, { base, head }: Pull, deps: Deps): Promise<Branch> {
  const repository = await openRepository(clone);
  const branch = await scanBranch(repository, await resolveRange(repository, { base, head }), deps.env);
  return { ...branch, config: defaultConfig };
}

async function roundContextOf(branch: Branch, deps: Deps): Promise<RoundContext> {
  const { config, scanResult } = branch;
  const facts = gateInputOf(branch, emptyLedger, deps);
  const seating = seatingFor(facts, deps.models);
  if (seating.kind !== "independent") throw new Error(seating.why);
  return {
    ...scanResult,
    ...facts.diffSummary,
    files: filesToRead(scanResult, config, emptyLedger),
    config,
    previous: emptyLedger.panel,
    dismissed: new Set(),
    reread: false,
    seating,
    budget: openBudget(branch, deps),
    interrupted,
    progress: deps.progress,
    notes: new Set(),
  };
}

/** One real round, with each critic's answers and tokens noted, so that all the arms come from the same calls. */
export async function review(branch: Branch, deps: Deps) {
  const round = await roundContextOf(branch, deps);
  const seats = trioOf(round).map((critic: Critic) => ({
    critic,
    budget: openBudget(branch, deps),
    lastAnswers: new Map<string, unknown>(),
  }));
  const budget: Budget = {
    ...round.budget,
    async ask(model, question) {
      const seat = seats.find(
        ({ critic }) => critic.model.name === model.name && question.task.startsWith(critic.task),
      );
      const answer = await (seat ?? round).budget.ask(model, question);
      seat?.lastAnswers.set(question.context, answer.ok ? answer.value : { findings: [], need: [] });
      return answer;
    },
  };
  const facts = gateInputOf(branch, emptyLedger, deps);
  const record = await runPanel(facts, branch.scanResult, deps, { budget, interrupted });

  const alone = seats.map(({ critic, budget, lastAnswers }) => ({
    name: `${critic.role} critic alone`,
    raised: [...lastAnswers.values()].flatMap((answer) =>
      locateRemarks(round, ReviewAnswer.parse(answer).findings, critic),
    ),
    usage: budget.usage(),
  }));
  const cases = tally(
    alone.flatMap(({ raised }) => raised),
    [],
    new Set(),
  );
  const trioUsage = alone.map(({ usage }) => usage).reduce(addUsage, noUsage);
  const usage = addUsage(trioUsage, round.budget.usage());
  const open = record.findings.filter(({ state }) => state === "open");
  const arms: Arm[] = [
    ...alone.map(({ name, raised, usage }) => ({ name, comments: raised.map(({ claim }) => claim), usage })),
    { name: "trio", comments: cases.map(({ finding }) => finding), usage: trioUsage },
    { name: "trio and Verify", comments: open, usage },
    { name: "of those, posted inline", comments: open.filter(({ severity }) => severity !== "low"), usage },
  ];
  return { arms, record };
}

/** Puts each comment to Verify as a lone critic's finding. */
export async function verifyLabels(branch: Branch, deps: Deps, labels: Label[]): Promise<Finding[]> {
  const round = await roundContextOf(branch, deps);
  const texts = await round.reader.read(labels.map(({ path }) => path));
  const findings = labels.map(({ path, from_line, to_line, note }, index): Finding => ({
    id: String(index),
    source: "panel",
    path,
    line: from_line,
    quote: texts
      .get(path)
      ?.split("\n")
      .slice(from_line - 1, to_line)
      .join("\n")
      .slice(0, 400),
    title: "",
    detail: note,
    severity: "medium",
    state: "open",
    blocking: false,
    votes: 1,
  }));
  return verify(round, findings.map(asPending));
}
