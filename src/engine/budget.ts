import type { Config } from "../config/schema.js";
import type { Budget } from "../models/types.js";
import type { ScanResult } from "../oracles/scan.js";
import type { Deps } from "./deps.js";

/**
 * The one way to the models. The oracles know the secrets in the diff; a prompt can also hold a description, a log or
 * other files, so each is scanned on its way out.
 */
export function openBudget(
  { config, scanResult }: { config: Config; scanResult: ScanResult },
  { models, signal }: Deps,
  tokens = config.panel.tokenBudget,
): Budget {
  const { redact, scrub } = scanResult;
  return models.open({ tokens, minutes: config.panel.maxMinutes, redact, scrub, signal });
}
