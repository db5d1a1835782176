import type { Attempt, Repair, Repairs } from "../core/repair.js";
import type { Report } from "../core/report.js";
import { clip, plural } from "../text/words.js";
import { describeFindings } from "./finding.js";

// The wording that comments and the terminal share. It is plain text, which the caller escapes.

export const outcomeLabels: Record<Repair["outcome"], string> = {
  fixed: "Fixed",
  cured: "Already gone",
  planned: "Plan ready",
  deferred: "Deferred",
};

const stops: Record<NonNullable<Repair["stop"]>, string> = {
  target: "a fix was verified",
  cap: "the round cap was reached (`repair.maxRounds`)",
  economics: "another round would cost more than it is likely to gain (n*)",
  stagnation: "three rounds running gained nothing",
  "no-convergence": "no convergence, since no candidate will do",
  flaky: "a flaky command can verify no fix",
  consensus: "the fixers agreed",
  deferred: "the fixers asked for a person",
  interrupted: "the head moved",
  tokens: "the token budget ran out (`panel.tokenBudget`)",
  time: "the time ran out (`panel.maxMinutes`)",
};

export const attemptColumns = ["Attempt", "By", "Score", "Outcome", "Why"];

export function attemptRow({ label, by, score, outcome, reason }: Attempt): string[] {
  return [label, by, score.toFixed(2), outcome, clip(reason, 300)];
}

export const isOpen = ({ outcome }: Repair): boolean => outcome === "deferred" || outcome === "planned";

/**
 * What the review could not settle, and so no fix was made for. While something else blocks, the gates wait for that,
 * and only the findings themselves can tell.
 */
export function unsettledIn({ verdict, gates, findings }: Report): string[] {
  const doubtful = findings.filter(
    (each) => !each.blocking && !each.advice && (each.needsSignOff || each.severity === "high"),
  );
  return [
    ...(verdict === "blocked" ? [] : gates.filter(({ state }) => state === "needs-human").map(({ reason }) => reason)),
    ...doubtful.map((finding) => `${finding.id} may be serious, and is not confirmed: ${describeFindings([finding])}`),
  ];
}

export function summaryOf({ repairs, untried }: Repairs): string {
  const count = (wanted: Repair["outcome"]) => repairs.filter(({ outcome }) => outcome === wanted).length;
  const problems = repairs.length + untried - count("cured");
  if (problems === 0) return "Nothing is left to fix.";
  const rest = untried > 0 ? ` Ask again for the ${untried} that this run did not get to.` : "";
  return `Converge has a verified fix for ${count("fixed")} of ${plural(problems, "problem")}.${rest}`;
}

export function detailsOf({ route, fix, stop, notes }: Repair): string[] {
  return [
    fix?.summary,
    fix && `Verified by ${fix.verifiedBy.join("; ")}.`,
    route && `${route.regime}, because ${route.why}.${stop && !fix ? ` Stopped: ${stops[stop]}.` : ""}`,
    ...notes,
  ].filter((line): line is string => Boolean(line));
}

export function jsonRepair({ target, route, outcome, fix, attempts, stop, notes, output, plan }: Repair) {
  const { id, source, path, line, title } = target;
  const result = { outcome, regime: route?.regime, summary: fix?.summary, verifiedBy: fix?.verifiedBy };
  return { id, source, path, line, title, ...result, attempts, stop, notes, output, plan };
}
