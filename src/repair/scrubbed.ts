import type { Budget } from "../models/types.js";
import { scrub } from "../oracles/index.js";

/** A budget redacts the secrets that the diff holds. Repair also sends logs and whole files, which can hold others. */
export const scrubbed = (budget: Budget): Budget => ({
  ...budget,
  async ask(model, question) {
    const [context, task] = await Promise.all([scrub(question.context), scrub(question.task)]);
    return budget.ask(model, { ...question, context, task });
  },
});
