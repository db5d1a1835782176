import type { Attempt } from "../core/repair.js";
import { whyStop, type StopRule } from "../core/stop.js";
import { inTurn } from "../models/choose.js";
import { limitsOf } from "../models/consult.js";
import { tailOf } from "../oracles/commands.js";
import { fence } from "../text/escape.js";
import { diffOf } from "./fix-context.js";
import { isCandidate, propose } from "./fixer.js";
import { attemptOf, type Ending, type Job, type Trial } from "./job.js";
import { filesOf } from "./patch.js";
import { tryCandidate } from "./trial.js";

/** What a fix is worth, in rounds' costs: minutes of a person's time against cents. */
const valueCost = 100;

/** What became of a round, for the fixer that comes after it. */
export function account({ candidate, reason, feedback }: Trial): string {
  const patch = candidate ? `${diffOf(filesOf(candidate))}\n` : "";
  return patch + fence([reason, feedback].filter(Boolean).join("\n"));
}

export const failedAttempt = (trial: Trial): string =>
  `This attempt failed, and is not applied. Do not repeat it.\n${account(trial)}`;

export const lastOutput = (trials: Trial[]): string | undefined => {
  const feedback = trials.findLast((trial) => trial.feedback)?.feedback;
  return feedback && tailOf(feedback, 1500);
};

function taskAfter(trials: Trial[], best: Trial | undefined): string {
  const dropped = trials.slice(best ? trials.indexOf(best) + 1 : 0).slice(-2);
  const parts = [
    best && `This patch helped, and is now applied. Your edits go on top of it.\n${account(best)}`,
    ...dropped.map(failedAttempt),
    "Write the fix.",
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** Propose, verify, feed the failure back, keep the best. The brands take turns, since each has blind spots of its own. */
export async function refine(job: Job): Promise<Ending> {
  const { kind, config } = job;
  const successRate = kind === "secret" ? 0 : config.repair.successRates[kind];
  const rule: StopRule = {
    cap: config.repair.maxRounds,
    target: 1,
    economics: { rho: 1 - successRate, gap: 1, valueCost },
    stagnation: { gain: 0.01, rounds: 3 },
  };
  const trials: Trial[] = [];
  const attempts: Attempt[] = [];
  let best: Trial | undefined;

  for (;;) {
    const deferred = job.fixers.every(({ name }) => trials.some(({ by, declined }) => by === name && declined));
    const stop = whyStop(rule, {
      scores: [0, ...trials.map(({ score }) => score)],
      deferred,
      ...(await limitsOf(job)),
    });
    const fixer = inTurn(job.fixers, trials.length + 1).at(-1);
    if (stop || !fixer) {
      const partial =
        best?.candidate && stop !== "target" ? [`The best round got part of the way: ${best.candidate.summary}`] : [];
      const economic = stop === "cap" && trials.length < rule.cap;
      return {
        attempts,
        notes: partial,
        output: stop === "target" ? undefined : lastOutput(trials),
        stop: economic ? "economics" : stop,
        winner: stop === "target" ? best : undefined,
      };
    }

    const label = `round ${trials.length + 1}`;
    job.progress(`REFINE ${label}: ${job.target.title}`);
    const proposal = await propose(job, fixer, taskAfter(trials, best), best?.candidate);
    const trial = isCandidate(proposal) ? await tryCandidate(job, proposal) : proposal;
    if (trial.score > (best?.score ?? 0)) best = trial;
    trials.push(trial);
    attempts.push(attemptOf(label, trial, trial === best));
    if (trial.flaky) return { attempts, notes: [], stop: "flaky" };
  }
}
