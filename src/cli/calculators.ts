import { ConvergeError } from "../core/errors.js";
import { firstRejectedRound } from "../core/stop.js";
import { plainLine } from "../text/escape.js";
import { plural } from "../text/words.js";
import { parseAndGuard, type GuardOptions } from "../triage/guard.js";

export function guardCommand(options: GuardOptions): number {
  const result = parseAndGuard(options);
  console.log(JSON.stringify(result));
  return result.verdict === "ALLOW" ? 0 : 3;
}

interface RoundsOptions {
  rho?: string;
  gap?: string;
  valueCost?: string;
  json?: boolean;
}

function numberFrom(flag: string, text: string | undefined, wanted: string, below = Infinity): number {
  if (!text?.trim()) throw new ConvergeError(`${flag} is missing. Give ${wanted}.`);
  const value = Number(text);
  if (value >= 0 && value < below) return value;
  throw new ConvergeError(`${flag} cannot be "${plainLine(text)}". Give ${wanted}.`);
}

export function roundsCommand(options: RoundsOptions): number {
  const firstRejected = firstRejectedRound({
    rho: numberFrom("--rho", options.rho, "the share of the gap that a round leaves open, from 0 to below 1", 1),
    gap: numberFrom("--gap", options.gap, "the gap before the first round, 0 or more (1 is all of it)"),
    valueCost: numberFrom("--value-cost", options.valueCost, "a right result's value over a round's cost, 0 or more"),
  });
  if (!Number.isFinite(firstRejected)) throw new ConvergeError("--gap times --value-cost is too large. Lower one.");

  const lastWorthRunning = firstRejected - 1;
  const advice = lastWorthRunning > 0 ? `Run at most ${plural(lastWorthRunning, "round")}` : "Run no round";
  console.log(
    options.json
      ? JSON.stringify({ firstRejected, lastWorthRunning })
      : `${advice}: round ${firstRejected} is the first that gains no more than it costs.`,
  );
  return 0;
}
