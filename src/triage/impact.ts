import { pathsOf } from "../core/change.js";
import type { Triage } from "../core/triage.js";
import { isIrreversible } from "./human-domain.js";
import type { Signals } from "./risk.js";

type Stakes = Pick<Triage, "impact" | "importance" | "priority" | "reasons">;

/** From this impact on, a change is reviewed at any size, and the board takes a last look at it. */
export const highImpact = 0.4;

const releaseBranch = /^(releases?|hotfix|prod|production)($|[/_-])/i;

/**
 * A covered, clean change clears G7 while risk + impact + (importance + priority) / 3 is at most 1. So these steps,
 * in hundredths, leave room for a risk of 0.80 in general, 0.63 on a sensitive path and 0.50 on a release branch.
 */
export function impactOf({ files, sensitive }: Signals, baseBranch: string): Stakes {
  const irreversible = files.flatMap(pathsOf).find(isIrreversible);
  const steps = [];
  if (sensitive.length > 0) steps.push({ impact: 10, importance: 20, priority: 0, why: "a sensitive path" });
  if (irreversible) steps.push({ impact: 30, importance: 30, priority: 0, why: `${irreversible} is hard to undo` });
  if (releaseBranch.test(baseBranch)) steps.push({ impact: 20, importance: 0, priority: 30, why: "a release branch" });

  const total = (points: number[]) => points.reduce((sum, point) => sum + point, 0) / 100;
  const impact = total([20, ...steps.map((step) => step.impact)]);
  return {
    impact,
    importance: total(steps.map((step) => step.importance)),
    priority: total(steps.map((step) => step.priority)),
    reasons: steps.length > 0 ? [`Impact ${impact.toFixed(2)}: ${steps.map((step) => step.why).join("; ")}`] : [],
  };
}
