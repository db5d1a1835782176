import type { Config } from "../config/schema.js";
import type { Budget } from "../models/types.js";
import { scrub } from "../oracles/index.js";
import type { Examination } from "./examine.js";
import type { World } from "./world.js";

/**
 * The one way to the models. The oracles know the secrets in the diff; a prompt can also hold a description, a log or
 * other files, so each is scanned on its way out.
 */
export function openBudget(
  { config, examination }: { config: Config; examination: Examination },
  { models, signal }: World,
  tokens = config.panel.tokenBudget,
): Budget {
  const budget = models.open({ tokens, minutes: config.panel.maxMinutes, redact: examination.redact, signal });
  return {
    ...budget,
    async ask(model, question) {
      const [context, task] = await Promise.all([scrub(question.context), scrub(question.task)]);
      return budget.ask(model, { ...question, context, task });
    },
  };
}
