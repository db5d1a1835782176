import type { Config } from "../config/schema.js";
import type { Change, Intent } from "../core/change.js";
import type { Triage } from "../core/triage.js";
import { reviewable } from "./paths.js";

export interface TriageInput {
  change: Change;
  intent: Intent;
  config: Config;
  noCi: boolean;
  /** How many advisory lint findings the oracles made. */
  advice: number;
}

export function triage({ change, config }: TriageInput): Triage {
  const files = reviewable(change.files, config);
  const added = files.reduce((sum, file) => sum + file.additions, 0);
  const risk = Math.min(1, 0.04 * Math.log2(1 + added));
  const reasons = [`${added} lines added`];
  return { fired: risk >= 0.18, risk, reasons, impact: 0.2, importance: 0, priority: 0 };
}
