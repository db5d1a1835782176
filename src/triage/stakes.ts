import type { Triage } from "../core/triage.js";
import { humanDomain } from "./human-domain.js";
import type { Signals, TriageInput } from "./risk.js";

type Stakes = Pick<Triage, "impact" | "importance" | "priority" | "reasons">;

const releaseBranch = /^(releases?|hotfix|prod|production)($|[/_-])/i;

/**
 * A covered, clean change clears G7 while risk + impact + (importance + priority) / 3 is at most 1. So these steps
 * leave room for a risk of 0.80 in general, 0.63 on a sensitive path and 0.50 on a release branch.
 */
export function stakesOf({ files, sensitive }: Signals, { config, intent }: TriageInput): Stakes {
  const [guarded] = humanDomain(files, config, intent.author);
  const steps = [
    { applies: sensitive.length > 0, impact: 10, importance: 20, priority: 0, why: "a sensitive path" },
    {
      applies: guarded !== undefined,
      impact: 30,
      importance: 30,
      priority: 0,
      why: `${guarded?.path} needs a sign-off`,
    },
    {
      applies: releaseBranch.test(intent.baseBranch),
      impact: 20,
      importance: 0,
      priority: 30,
      why: `it targets ${intent.baseBranch}`,
    },
  ].filter((step) => step.applies);
  const total = (factor: "impact" | "importance" | "priority", start = 0) =>
    steps.reduce((sum, step) => sum + step[factor], start) / 100;
  const impact = total("impact", 20);
  const reasons = steps.length > 0 ? [`Impact ${impact.toFixed(2)}: ${steps.map((step) => step.why).join("; ")}`] : [];
  return { impact, importance: total("importance"), priority: total("priority"), reasons };
}
