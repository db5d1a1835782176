import { z } from "zod";
import type { Reader } from "../core/change.js";
import type { StopReason } from "../core/stop.js";
import { leastTokens } from "../core/usage.js";
import { lookUp, lookUpForms, mostRequests } from "./look-up.js";
import type { Budget, Model, Prompt } from "./types.js";

export interface ModelTools {
  budget: Budget;
  reader: Reader;
  /** Whether a push or a hold has made further calls pointless. */
  interrupted: () => Promise<boolean>;
}

/** `lacking`: the model asked for more code than it got. `fetched`: the requests that were served. */
type Opinion<T> = { ok: true; value: T; lacking: boolean; fetched: string[] } | { ok: false; problem: string };

/** Every answer to `consult` has this field, and its instructions have `needRule`. */
export const need = z.array(z.string());
export type WithNeed = { need: string[] };

export const needRule = `need: empty, unless a specific suspicion turns on unseen code: then ask for up to ${mostRequests} of \
${lookUpForms}.`;

const mostLookUps = 2;

export const stopReasonTexts: Record<StopReason, string> = {
  target: "the change now has the confidence that it needs",
  cap: "it had no attempts left",
  stagnation: "the last two attempts added too little",
  consensus: "a blocking finding was confirmed",
  interrupted: "a push or a hold came in",
  tokens: "the token budget ran out",
  deferred: "none of them could tell whether the finding is real",
  time: "time ran out",
};

/** The reasons to stop that come from outside a loop, for `whyStop`. */
export async function limitsOf({ budget, interrupted }: ModelTools) {
  return {
    interrupted: await interrupted(),
    outOfTokens: budget.tokensLeft() < leastTokens,
    outOfTime: budget.outOfTime(),
  };
}

/** Asks a model, fetches the code that it wants, and asks again. Only its last answer counts. */
export async function consult<T extends WithNeed>(
  { budget, reader }: ModelTools,
  model: Model,
  prompt: Prompt<T>,
): Promise<Opinion<T>> {
  const served = new Set<string>();
  const shown = new Set<string>();
  let task = prompt.task;
  let lacking = false;
  for (let lookUps = 0; ; lookUps++) {
    const answer = await budget.ask(model, { ...prompt, task });
    if (!answer.ok) return answer;
    const wanted = [...new Set(answer.value.need.map((request) => request.trim()))].filter(
      (request) => request && !served.has(request),
    );
    if (wanted.length === 0 || lookUps === mostLookUps)
      return { ...answer, lacking: lacking || wanted.length > 0, fetched: [...served] };

    const requests = wanted.slice(0, mostRequests);
    const found = await lookUp({ reader, budget }, requests, shown);
    requests.forEach((request) => served.add(request));
    lacking ||= !found.complete;
    const last = lookUps + 1 === mostLookUps ? " Nothing more can be fetched." : "";
    task += `\n\nThe code you asked for, after the change:\n${found.text}\nNow give your whole answer.${last}`;
  }
}
