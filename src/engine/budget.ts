import type { Config } from "../config/schema.js";
import type { Budget } from "../models/types.js";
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
  const { redact, scrub } = examination;
  return models.open({ tokens, minutes: config.panel.maxMinutes, redact, scrub, signal });
}
