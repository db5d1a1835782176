export interface Economics {
  /** The share of the gap that a round leaves open. */
  rho: number;
  /** The gap before the first round. */
  gap: number;
  /** The value of closing a whole gap, in rounds' costs. */
  valueCost: number;
}

export interface StopRule {
  cap: number;
  target?: number;
  economics?: Economics;
  /** Stop once this many rounds running have each raised the best score by less than `gain`. */
  stagnation?: { gain: number; rounds: number };
}

export interface Progress {
  /** The starting score, then one for each finished round. */
  scores: number[];
  agreed?: boolean;
  deferred?: boolean;
  interrupted?: boolean;
  outOfTokens?: boolean;
  outOfTime?: boolean;
}

export type StopReason = "target" | "cap" | "stagnation" | "consensus" | "interrupted" | "tokens" | "deferred" | "time";

/** Keeps floating-point noise from tipping a tie. */
const slack = 1e-9;

/** n*: the first round that gains no more than it costs, and so the first that is not run. */
export function firstRejectedRound({ rho, gap, valueCost }: Economics): number {
  const firstGain = (1 - rho) * gap * valueCost;
  if (firstGain <= 1 + slack) return 1;
  return 1 + Math.max(1, Math.ceil(Math.log(firstGain) / -Math.log(rho) - slack));
}

function hasStagnated(scores: number[], { gain, rounds }: NonNullable<StopRule["stagnation"]>): boolean {
  const gains = scores.slice(1).map((score, round) => score - Math.max(...scores.slice(0, round + 1)));
  return gains.length >= rounds && gains.slice(-rounds).every((gained) => gained < gain - slack);
}

/** Why a loop must not start another round, or undefined if it may. Every loop ends through this. */
export function whyStop(rule: StopRule, progress: Progress): StopReason | undefined {
  const { scores } = progress;
  const lastRound = Math.min(rule.cap, rule.economics ? firstRejectedRound(rule.economics) - 1 : Infinity);

  if (progress.interrupted) return "interrupted";
  if (rule.target !== undefined && Math.max(...scores) >= rule.target - slack) return "target";
  if (progress.deferred) return "deferred";
  if (progress.agreed) return "consensus";
  if (progress.outOfTokens) return "tokens";
  if (progress.outOfTime) return "time";
  if (rule.stagnation && hasStagnated(scores, rule.stagnation)) return "stagnation";
  if (scores.length - 1 >= lastRound) return "cap";
  return undefined;
}
