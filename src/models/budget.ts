import { once } from "node:events";
import pLimit from "p-limit";
import { z } from "zod";
import { estimateTokens } from "../core/tokens.js";
import { addUsage, noUsage, tokensOf } from "../core/usage.js";
import { answerFrom, failureFrom, missing } from "./answer.js";
import { leastOutput, send, type Call, type Dialect, type VendorReply } from "./call.js";
import type { settingsFrom } from "./settings.js";
import type { Allowance, ModelAnswer, Budget, Model, Prompt } from "./types.js";
import { variable, type Endpoint } from "./vendors.js";

const concurrency = 8;

const inputEstimate = ({ system, context, task, schema }: Call) =>
  estimateTokens(system + context + task + JSON.stringify(z.toJSONSchema(schema, { io: "input" })));

/** An SDK that waits to retry does not watch the signal, so the wait is abandoned from outside. */
async function sendUntilAborted(call: Call, dialect?: Dialect): ReturnType<typeof send> {
  const aborted = once(call.signal, "abort").then(() => Promise.reject(new Error("Aborted")));
  return Promise.race([send(call, dialect), aborted]);
}

export function createBudget(
  endpoints: Endpoint[],
  settings: ReturnType<typeof settingsFrom>,
  allowance: Allowance,
): Budget {
  const { redact, scrub = (text) => Promise.resolve(text) } = allowance;
  const timeLimit = AbortSignal.timeout(Math.max(0, Math.ceil(allowance.minutes * 60_000)));
  const signals = allowance.signal ? [timeLimit, allowance.signal] : [timeLimit];
  const inTurn = pLimit(concurrency);
  const admit = pLimit(1);
  const dialects = new Map<string, Dialect>();
  const underWay = new Set<Promise<unknown>>();
  let used = noUsage;
  let reserved = 0;

  // Calls under way hand back most of what they reserved, so a plan for further calls does not count it.
  const tokensLeft = () => Math.max(0, allowance.tokens - tokensOf(used));
  const outOfTime = () => allowance.minutes <= 0 || timeLimit.aborted;
  const redactError = (text: string) =>
    redact(endpoints.reduce((rest, { key }) => (key ? rest.replaceAll(key, "[key]") : rest), text));

  function count(inputTokens: number, outputTokens: number) {
    used = addUsage(used, { modelCalls: 1, inputTokens, outputTokens });
  }

  function stopped(model: Model): ModelAnswer<never> | undefined {
    if (allowance.signal?.aborted) return missing(model, "did not answer: the run was interrupted. Try again.");
    if (outOfTime())
      return missing(model, "did not answer within the time limit. Try again, or raise panel.maxMinutes.");
    return undefined;
  }

  async function pay(call: Call, input: number): Promise<VendorReply> {
    const server = `${call.endpoint.vendor}:${call.model}`;
    reserved += input + call.maxOutputTokens;
    try {
      const { reply, dialect } = await sendUntilAborted(call, dialects.get(server));
      dialects.set(server, dialect);
      const output = reply.ending === "cut-off" ? call.maxOutputTokens : estimateTokens(reply.text);
      count(reply.inputTokens ?? input, reply.outputTokens ?? Math.min(output, call.maxOutputTokens));
      return reply;
    } catch (error) {
      // A vendor may well bill for a request whose answer was lost.
      count(input, 0);
      throw error;
    } finally {
      reserved -= input + call.maxOutputTokens;
    }
  }

  /** Waits for room for the whole output limit. If that never comes, the limit shrinks to what is left. */
  async function start(call: Call): Promise<{ reply: Promise<VendorReply>; isShrunk: boolean } | undefined> {
    const input = inputEstimate(call);
    const room = () => tokensLeft() - reserved - input;
    while (room() < call.maxOutputTokens && underWay.size > 0) await Promise.race(underWay);
    const maxOutputTokens = Math.min(call.maxOutputTokens, Math.floor(room()));
    if (call.signal.aborted || outOfTime() || maxOutputTokens < Math.min(call.maxOutputTokens, leastOutput))
      return undefined;
    const reply = pay({ ...call, maxOutputTokens }, input);
    const settled: Promise<unknown> = Promise.allSettled([reply]).then(() => underWay.delete(settled));
    underWay.add(settled);
    return { reply, isShrunk: maxOutputTokens < call.maxOutputTokens };
  }

  async function attempt<T>(model: Model, call: Call & Prompt<T>): Promise<ModelAnswer<T>> {
    // In the order asked, so that a second try takes nothing from a first one that waits.
    const started = await admit(start, call);
    if (!started)
      return (
        stopped(model) ?? missing(model, "was not asked: the token budget cannot cover it. Raise panel.tokenBudget.")
      );
    const reply = await started.reply;
    const answer = answerFrom<T>(
      model,
      { ...reply, cause: reply.cause && redactError(reply.cause) },
      call.schema,
      redact,
    );
    if (reply.ending !== "cut-off") return answer;
    if (started.isShrunk) return missing(model, "was cut off at the end of the token budget. Raise panel.tokenBudget.");
    return call.effort === "low" ? answer : attempt<T>(model, { ...call, effort: "low" });
  }

  async function ask<T>(model: Model, question: Prompt<T>): Promise<ModelAnswer<T>> {
    const endpoint = endpoints.find(({ vendor }) => vendor === model.vendor);
    if (!endpoint) return missing(model, `has no key. Set ${variable(model.vendor, "API_KEY")}.`);
    if ("problem" in settings) return missing(model, `was not asked. ${settings.problem}`);
    // Many models behind a compatible server do not think, and reject an effort.
    const effort = settings.effort ?? (model.vendor === "compatible" ? "default" : "medium");
    const [context, task] = await Promise.all([scrub(question.context), scrub(question.task)]);
    return attempt<T>(model, {
      ...question,
      system: redact(question.system),
      context: redact(context),
      task: redact(task),
      maxOutputTokens: question.maxOutputTokens ?? settings.maxOutputTokens,
      effort: effort === "default" ? undefined : effort,
      endpoint,
      model: model.name,
      signal: AbortSignal.any(signals),
    });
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
