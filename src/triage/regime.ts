import type { Config } from "../config/schema.js";
import type { Regime, TargetKind } from "../core/repair.js";

/** What could tell a right fix from a wrong one. */
export type Verifier = "oracle" | "brand" | "none";

const refineFrom = 0.7;
const selectFrom = 0.4;

/** REFINE needs a good fixer and an oracle's feedback. SELECT needs only a verifier that is better than the fixer. */
export function regimeOf(kind: TargetKind, verifier: Verifier, config: Config): { regime: Regime; why: string } {
  if (kind === "secret") return { regime: "DEFER", why: "no edit takes back a leaked secret" };
  if (verifier === "none") return { regime: "DEFER", why: "no fix can be verified here" };

  const rate = config.repair.successRates[kind];
  const assumed = `about ${Math.round(rate * 100)}% of such fixes are expected to work`;
  if (rate < selectFrom) return { regime: "DEFER", why: `${assumed}, too few to try` };
  if (verifier === "brand")
    return { regime: "SELECT", why: `${assumed}, and only another vendor's model can check one` };
  return {
    regime: rate >= refineFrom ? "REFINE" : "SELECT",
    why: `${assumed}, and a scan or a command can check each one`,
  };
}
