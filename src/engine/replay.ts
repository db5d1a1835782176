import { emptyLedger } from "../core/ledger.js";
import type { Report } from "../core/report.js";
import { estimateTokens } from "../core/tokens.js";
import { addUsage, noUsage, tokensOf } from "../core/usage.js";
import { judge } from "../gate/judge.js";
import type { Repository } from "../git/branch.js";
import type { PastCommit } from "../git/history.js";
import type { Models } from "../models/types.js";
import { caseOfBranch, examineBranch, openBudget } from "./branch.js";
import { sitPanel } from "./panel.js";
import type { World } from "./world.js";

const nothingFound = { findings: [], need: [], minute: "Nothing to add.", ready: true };

/** Three independent critics that find nothing. The real panel runs on them, so its calls are counted, not guessed. */
const silentModels: Models = {
  available: ["first", "second", "third"].map((name) => ({ vendor: "compatible", name, brand: name, trusted: true })),
  open({ tokens }) {
    let used = noUsage;
    return {
      ask(_, { system, context, task, schema }) {
        used = addUsage(used, { modelCalls: 1, inputTokens: estimateTokens(system + context + task), outputTokens: 0 });
        const { success, data } = schema.safeParse(nothingFound);
        return Promise.resolve(success ? { ok: true, value: data } : { ok: false, problem: "A replay asks no model." });
      },
      usage: () => used,
      tokensLeft: () => Math.max(0, tokens - tokensOf(used)),
      outOfTime: () => false,
    };
  },
};

/** The gate on a past commit under the config at `rules`, with CI and the project's commands taken as green. */
export async function replayCommit(
  repository: Repository,
  { sha, base }: Required<PastCommit>,
  rules: string,
  env: NodeJS.ProcessEnv,
): Promise<Report> {
  const world: World = { models: silentModels, env, now: () => 0, progress: () => undefined };
  const range = { base: rules, mergeBase: base, head: sha, branch: "", baseBranch: "", description: sha };
  const examined = await examineBranch(repository, range, env);

  // The first commit's author stands for whoever opened the pull request. Configured seats would need their keys.
  const { intent, change } = examined.examination;
  const branch = {
    config: { ...examined.config, panel: { ...examined.config.panel, seats: [] } },
    examination: { ...examined.examination, intent: { ...intent, author: change.commits[0]?.author.name ?? "" } },
  };

  let facts = caseOfBranch(branch, emptyLedger, world);
  if (judge(facts).panelMaySit) {
    const budget = openBudget(branch, world);
    const panel = await sitPanel(facts, branch.examination, world, {
      budget,
      interrupted: () => Promise.resolve(false),
    });
    const rounds = [{ code: facts.assessment.code ?? "", done: true }];
    facts = caseOfBranch(branch, { ...facts.ledger, panel, rounds, spend: budget.usage() }, world);
  }
  return { ...judge(facts).report, head: sha };
}
