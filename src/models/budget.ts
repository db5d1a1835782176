import { once } from "node:events";
import pLimit from "p-limit";
import { z } from "zod";
import { estimateTokens } from "../core/tokens.js";
import { addUsage, noUsage, tokensOf } from "../core/usage.js";
import { answerFrom, failureFrom, missing } from "./answer.js";
import { send, statusOf, type Call, type Reply } from "./call.js";
import type { Allowance, Answer, Budget, Model, Question } from "./types.js";
import { variable, type Endpoint } from "./vendors.js";

const concurrency = 8;
/** Reasoning counts against it too. */
const defaultOutputTokens = 8000;

const inputEstimate = ({ system, context, task, schema }: Call) =>
  estimateTokens(system + context + task + JSON.stringify(z.toJSONSchema(schema, { io: "input" })));

/** An SDK that waits to retry does not watch the signal, so the wait is abandoned from outside. */
async function sendUntilAborted(call: Call): Promise<Reply> {
  const aborted = once(call.signal, "abort").then(() => Promise.reject(new Error("Aborted")));
  return Promise.race([send(call), aborted]);
}

export function openBudget(endpoints: Endpoint[], allowance: Allowance): Budget {
  const { redact, scrub = (text) => Promise.resolve(text) } = allowance;
  const timeLimit = AbortSignal.timeout(Math.max(0, Math.ceil(allowance.minutes * 60_000)));
  const signals = allowance.signal ? [timeLimit, allowance.signal] : [timeLimit];
  const inTurn = pLimit(concurrency);
  const underWay = new Set<Promise<unknown>>();
  let used = noUsage;
  let reserved = 0;

  const tokensLeft = () => Math.max(0, allowance.tokens - tokensOf(used) - reserved);
  const outOfTime = () => allowance.minutes <= 0 || timeLimit.aborted;
  const redactError = (text: string) =>
    redact(endpoints.reduce((rest, { key }) => (key ? rest.replaceAll(key, "[key]") : rest), text));

  function count(inputTokens: number, outputTokens: number) {
    used = addUsage(used, { modelCalls: 1, inputTokens, outputTokens });
  }

  function stopped(model: Model): Answer<never> | undefined {
    if (allowance.signal?.aborted) return missing(model, "did not answer: the run was interrupted. Try again.");
    if (outOfTime())
      return missing(model, "did not answer within the time limit. Try again, or raise panel.maxMinutes.");
    return undefined;
  }

  async function pay(call: Call, input: number): Promise<Reply> {
    reserved += input + call.maxOutputTokens;
    try {
      const reply = await sendUntilAborted(call);
      count(reply.inputTokens ?? input, reply.outputTokens ?? estimateTokens(reply.text));
      return reply;
    } catch (error) {
      // A vendor bills nothing for a request that it rejects, but may well for one whose answer was lost.
      count(statusOf(error) ? 0 : input, 0);
      throw error;
    } finally {
      reserved -= input + call.maxOutputTokens;
    }
  }

  async function ask<T>(model: Model, question: Question<T>): Promise<Answer<T>> {
    const endpoint = endpoints.find(({ vendor }) => vendor === model.vendor);
    if (!endpoint) return missing(model, `has no key. Set ${variable(model.vendor, "API_KEY")}.`);
    const [context, task] = await Promise.all([scrub(question.context), scrub(question.task)]);
    const call: Call = {
      cache: false,
      ...question,
      system: redact(question.system),
      context: redact(context),
      task: redact(task),
      maxOutputTokens: question.maxOutputTokens ?? defaultOutputTokens,
      endpoint,
      model: model.name,
      signal: AbortSignal.any(signals),
    };
    const input = inputEstimate(call);
    const fits = () => input + call.maxOutputTokens <= tokensLeft();

    // Calls under way hand back most of what they reserved, so they are worth waiting for.
    while (!fits() && underWay.size > 0) await Promise.race(underWay);
    const stop = stopped(model);
    if (stop) return stop;
    if (!fits()) return missing(model, "was not asked: the token budget cannot cover it. Raise panel.tokenBudget.");

    const reply = pay(call, input);
    const settled: Promise<unknown> = Promise.allSettled([reply]).then(() => underWay.delete(settled));
    underWay.add(settled);
    return answerFrom(model, await reply, question.schema, redact);
  }

  return {
    ask: (model, question) =>
      inTurn(() => ask(model, question)).catch((error) => stopped(model) ?? failureFrom(model, error, redactError)),
    scrub,
    usage: () => used,
    tokensLeft,
    outOfTime,
  };
}
