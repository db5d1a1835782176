import { z, type ZodType } from "zod";
import { ConvergeError, messageOf, unlessThrown } from "../core/errors.js";
import { clip, collapseSpaces } from "../text/words.js";
import type { Redaction } from "./redaction.js";
import type { ModelAnswer, VendorReply, VendorRequest } from "./types.js";
import { variable, type Vendor } from "./vendors.js";

/** `problem` continues a sentence that begins with the model's name, which the budget puts before it. */
export const noAnswer = (problem: string): ModelAnswer<never> => ({ ok: false, problem });

/** A fence around the whole answer is only packaging, and so is a local model's thinking before it. */
function jsonOf(text: string, redaction: Redaction): unknown {
  const bare = text.replace(/^\s*<(think|thinking|thought)>[^]*?<\/\1>/, "").trim();
  const json = /^```(?:json)?([^]*)```$/i.exec(bare)?.[1] ?? bare;
  return unlessThrown(() => redaction.parseAnswer(json));
}

/** A vendor's message can name the account, and goes into a comment that anyone may read. */
const quoteVendor = (said: string) => clip(collapseSpaces(said.replace(/\borg[-_]\w{8,}/g, "[account]")), 160);

/** Where no schema is enforced, a model leaves out a field that it has nothing for. Only null and `need` are filled in. */
function withOmitted(json: unknown, schema: ZodType): unknown {
  if (schema instanceof z.ZodNullable) return json === undefined ? null : withOmitted(json, schema.unwrap() as ZodType);
  if (schema instanceof z.ZodArray && Array.isArray(json))
    return json.map((item) => withOmitted(item, schema.element as ZodType));
  if (!(schema instanceof z.ZodObject) || typeof json !== "object" || json === null || Array.isArray(json)) return json;
  const given = new Map<string, unknown>(Object.entries(json));
  const fields = Object.entries<ZodType>(schema.shape);
  return Object.fromEntries(
    fields.map(([key, field]) => [key, key === "need" ? (given.get(key) ?? []) : withOmitted(given.get(key), field)]),
  );
}

export function answerFrom<T>(call: VendorRequest<T>, reply: VendorReply, redaction: Redaction): ModelAnswer<T> {
  const { vendor } = call.endpoint;
  const cause = redaction.message(reply.cause ?? "");
  if (reply.ending === "failed") return rejection(vendor, reply.status, cause);
  const because = cause ? ` (${quoteVendor(cause)})` : "";
  const advice = (kind: string) => `Try again, or set ${variable(vendor, "MODEL")} to ${kind}.`;
  if (reply.ending === "refused") return noAnswer(`refused to answer${because}. ${advice("another model")}`);
  if (reply.ending === "cut-off") return noAnswer("was cut off at its output limit. Raise CONVERGE_MAX_OUTPUT_TOKENS.");
  if (reply.ending === "overflow") return noAnswer(`ran out of context. ${advice("a model with a larger window")}`);

  const shapeAdvice = advice("a model with structured output");
  if (!reply.text.trim()) return noAnswer(`gave an empty answer${because}. ${shapeAdvice}`);
  const json = jsonOf(reply.text, redaction);
  if (json === undefined) return noAnswer(`answered in prose, not JSON${because}. ${shapeAdvice}`);
  const parsed = call.schema.safeParse(withOmitted(json, call.schema));
  if (parsed.success) return { ok: true, value: parsed.data };
  const field = parsed.error.issues[0]?.path.join(".") || "the root";
  return noAnswer(`answered in the wrong shape, at ${field}${because}. ${shapeAdvice}`);
}

function rejection(vendor: Vendor, status: number | undefined, cause: string): ModelAnswer<never> {
  const key = variable(vendor, "API_KEY");
  const url = variable(vendor, "BASE_URL");
  const name = variable(vendor, "MODEL");
  // The vendor's own words are left out where they may quote part of the key. Gemini rejects one with a 400.
  const isAboutKey = status === 401 || /api.key/i.test(cause);
  if (isAboutKey && (status ?? 0) <= 403 && status !== 402)
    return noAnswer(`was not reached: the key was rejected (HTTP ${status ?? 200}). Check ${key}.`);
  const said = [status && `HTTP ${status}`, !isAboutKey && quoteVendor(cause)].filter(Boolean).join(": ");

  if (status === 402 || /credit balance|insufficient.quota|billing/i.test(cause))
    return noAnswer(`is out of credit or quota (${said}). Check the billing of the account behind ${key}.`);
  if (status === 403) return noAnswer(`is closed to this key (${said}). Check ${key}, or change ${name}.`);
  if (status === 404 || /not a valid model|model.not.found/i.test(cause))
    return noAnswer(`is unknown to ${vendor} (${said}). Check ${name} and ${url}.`);
  if (status === 429) return noAnswer(`is rate limited (${said}). Try again later, or raise the account's rate limit.`);
  if (!status || status === 408 || status >= 500) return noAnswer(`is unavailable (${said}). Try again later.`);
  return noAnswer(`rejected the request (${said}). Set ${name} to another model.`);
}

/** A call that was not sent, or got no reply. */
export function failureFrom(vendor: Vendor, error: unknown, redaction: Redaction): ModelAnswer<never> {
  if (error instanceof ConvergeError) return noAnswer(`was not asked. ${redaction.message(error.message)}`);
  const said = quoteVendor(redaction.message(messageOf(error)));
  return noAnswer(`could not be reached (${said}). Check ${variable(vendor, "BASE_URL")} and the network.`);
}
