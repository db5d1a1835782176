import { share, sum } from "../quality/figures.js";
import { listIn, type Call } from "./calls.js";
import type { Result } from "./measure.js";

type Arm = Result["gate"];

const isFound = ({ findings }: Arm) => findings.some(({ namesDefect }) => namesDefect);
const isStopped = ({ findings }: Arm) => findings.some(({ namesDefect, stops }) => namesDefect && stops);
const isLost = (arm: Arm) => !isFound(arm) && arm.remarks.some(({ namesDefect }) => namesDefect);
const ends = (outcome: Arm["outcome"]) => (arm: Arm) => arm.outcome === outcome;
const hadPanel = ({ gate }: Result) => gate.calls.some(({ step }) => step === "review");

const rate = (holds: (arm: Arm) => boolean) => (arms: Arm[]) => share(arms.filter(holds).length, arms.length);

const askedForCode = (step: string) => (arms: Arm[]) => {
  const reads = arms.flatMap(({ calls }) => calls).filter((call) => call.step === step && !call.isFollowUp);
  return share(reads.filter((call) => listIn(call, "need").length > 0).length, reads.length);
};

function cost(arms: Arm[]): string {
  if (arms.length === 0) return "-";
  const calls = arms.flatMap((arm) => arm.calls);
  const mean = (count: (call: Call) => number) => Math.round(sum(calls, count) / arms.length).toLocaleString("en");
  const tokens = `${mean((call) => call.inputTokens)} in + ${mean((call) => call.outputTokens)} out`;
  return `${(calls.length / arms.length).toFixed(1)} calls, ${tokens}`;
}

/** Each row has the same commits in both columns. */
export function tableOf(results: Result[]): Record<string, { Converge: string; "bare diff": string }> {
  const regressions = results.filter(({ fixes }) => fixes.length > 0);
  const ordinary = results.filter(({ fixes }) => fixes.length === 0);
  const reviewed = ordinary.filter(hadPanel);
  const row = (some: Result[], figure: (arms: Arm[]) => string) => ({
    Converge: figure(some.map(({ gate }) => gate)),
    "bare diff": figure(some.map(({ bare }) => bare)),
  });
  return {
    "regressions found": row(regressions, rate(isFound)),
    "regressions stopped": row(regressions, rate(isStopped)),
    "stopped for any reason": row(
      regressions,
      rate((arm) => arm.outcome !== "pass"),
    ),
    "found by a critic, lost later": row(regressions, rate(isLost)),
    "found, when the panel reads them": row(regressions.filter(hadPanel), rate(isFound)),
    "stopped, when the panel reads them": row(regressions.filter(hadPanel), rate(isStopped)),
    "ordinary changes blocked": row(ordinary, rate(ends("blocked"))),
    "ordinary changes asked for an answer": row(ordinary, rate(ends("needs-answer"))),
    "ordinary changes left to a person": row(ordinary, rate(ends("needs-human"))),
    "first reads that asked for more code": row(results, askedForCode("review")),
    "scouts that asked for more code": row(results, askedForCode("scout")),
    [`per regression (${regressions.length})`]: row(regressions, cost),
    [`per ordinary change (${ordinary.length})`]: row(ordinary, cost),
    [`per ordinary change that the panel read (${reviewed.length})`]: row(reviewed, cost),
  };
}
