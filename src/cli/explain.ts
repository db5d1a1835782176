import { ExplainOptions, normalizeId, readOptions } from "../core/command.js";
import { ConvergeError } from "../core/errors.js";
import { openBudget } from "../engine/deps.js";
import { scanBranch } from "../engine/local/review.js";
import { openRepository, resolveRange } from "../git/branch.js";
import { remember } from "../ledger/ledger.js";
import { findingToExplain, teach } from "../mentor/teach.js";
import { lessonText } from "../report/lesson.js";
import { loadLastReview, saveLastReview } from "./last-review.js";
import { withDeps } from "./terminal.js";

export async function explainCommand(dir: string, id: string, attempt: string, options: object): Promise<number> {
  const flags = readOptions(ExplainOptions, options);
  const repository = await openRepository(dir);
  const last = await loadLastReview(repository);
  const diffSummary = last?.ledger.diffSummary;
  if (!diffSummary) throw new ConvergeError("There is no review here to explain. Run `converge review` first.");

  const { explanation, lessons, hasModel } = await withDeps(async (deps) => {
    const branch = await scanBranch(repository, await resolveRange(repository, last.refs), deps.env);
    const known = { config: branch.config, ledger: last.ledger, diffSummary };
    const request = { finding: findingToExplain(known, normalizeId(id)), learner: "", attempt, ...flags };
    const taught = await teach(known, request, { ...branch, budget: openBudget(branch, deps), deps });
    return { ...taught, hasModel: deps.models.available.length > 0 };
  });
  await saveLastReview(repository, { ...last, ledger: remember(last.ledger, { lessons }) });
  console.log(lessonText(explanation));
  // Having no key is no error, but a call that failed is.
  return hasModel && explanation.kind === "untaught" ? 2 : 0;
}
