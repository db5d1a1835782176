import { ExplainOptions, normalizeId, problemOf } from "../core/command.js";
import { ConvergeError } from "../core/errors.js";
import { examineBranch } from "../engine/branch.js";
import { openBudget } from "../engine/budget.js";
import { findingToExplain, teach } from "../engine/lesson.js";
import { openRepository, resolveRange } from "../git/branch.js";
import { lessonText } from "../report/lesson.js";
import { loadLastReview, saveLastReview } from "./local.js";
import { inWorld } from "./terminal.js";

export async function explainCommand(dir: string, id: string, attempt: string, options: object): Promise<number> {
  const flags = ExplainOptions.safeParse(options);
  if (!flags.success) throw new ConvergeError(problemOf(flags.error));
  const repository = await openRepository(dir);
  const last = await loadLastReview(repository);
  const assessment = last?.ledger.assessment;
  if (!assessment) throw new ConvergeError("There is no review here to explain. Run `converge review` first.");

  const { explanation, lessons, hasModel } = await inWorld(async (world) => {
    const branch = await examineBranch(repository, await resolveRange(repository, last.refs), world.env);
    const known = { config: branch.config, ledger: last.ledger, assessment };
    const request = { finding: findingToExplain(known, normalizeId(id)), learner: "", attempt, ...flags.data };
    const taught = await teach(known, request, { ...branch, budget: openBudget(branch, world), world });
    return { ...taught, hasModel: world.models.available.length > 0 };
  });
  await saveLastReview(repository, { ...last, ledger: { ...last.ledger, lessons } });
  console.log(lessonText(explanation));
  // Having no key is no error, but a call that failed is.
  return hasModel && explanation.kind === "untaught" ? 2 : 0;
}
