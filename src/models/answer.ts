import { z, type ZodType } from "zod";
import { ConvergeError, messageOf } from "../core/errors.js";
import { clip } from "../text/words.js";
import type { VendorReply } from "./call.js";
import type { ModelAnswer, Model } from "./types.js";
import { variable } from "./vendors.js";

type Redact = (text: string) => string;

export const missing = (model: Model, problem: string): ModelAnswer<never> => ({
  ok: false,
  problem: `${model.name} ${problem}`,
});

/** A fence around the whole answer is only packaging, and so is a local model's thinking before it. */
function jsonOf(text: string, redact: Redact): unknown {
  const bare = text.replace(/^\s*<(think|thinking|thought)>[^]*?<\/\1>/, "").trim();
  const json = /^```(?:json)?([^]*)```$/i.exec(bare)?.[1] ?? bare;
  try {
    // Redacting after parsing also finds a secret that JSON's escapes would have hidden.
    return JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? redact(value) : value));
  } catch {
    return undefined;
  }
}

/** A vendor's message can name the account, and goes into a comment that anyone may read. */
const quoted = (said: string, redact: Redact) =>
  clip(
    redact(said)
      .replace(/\borg[-_]\w{8,}/g, "[account]")
      .replace(/\s+/g, " ")
      .trim(),
    160,
  );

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

export function answerFrom<T>(model: Model, reply: VendorReply, schema: ZodType<T>, redact: Redact): ModelAnswer<T> {
  if (reply.ending === "failed") return rejection(model, reply, redact);
  const because = reply.cause ? ` (${quoted(reply.cause, redact)})` : "";
  const cure = (kind: string) => `Try again, or set ${variable(model.vendor, "MODEL")} to ${kind}.`;
  if (reply.ending === "refused") return missing(model, `refused to answer${because}. ${cure("another model")}`);
  if (reply.ending === "cut-off")
    return missing(model, "was cut off at its output limit. Raise CONVERGE_MAX_OUTPUT_TOKENS.");
  if (reply.ending === "overflow") return missing(model, `ran out of context. ${cure("a model with a larger window")}`);

  const shapeCure = cure("a model with structured output");
  if (!reply.text.trim()) return missing(model, `gave an empty answer${because}. ${shapeCure}`);
  const json = jsonOf(reply.text, redact);
  if (json === undefined) return missing(model, `answered in prose, not JSON${because}. ${shapeCure}`);
  const parsed = schema.safeParse(withOmitted(json, schema));
  if (parsed.success) return { ok: true, value: parsed.data };
  const field = parsed.error.issues[0]?.path.join(".") || "the root";
  return missing(model, `answered in the wrong shape, at ${field}${because}. ${shapeCure}`);
}

function rejection(model: Model, { status, cause = "" }: VendorReply, redact: Redact): ModelAnswer<never> {
  const key = variable(model.vendor, "API_KEY");
  const url = variable(model.vendor, "BASE_URL");
  const name = variable(model.vendor, "MODEL");
  // The vendor's own words are left out where they may quote part of the key. Gemini rejects one with a 400.
  const isAboutKey = status === 401 || /api.key/i.test(cause);
  if (isAboutKey && (status ?? 0) <= 403 && status !== 402)
    return missing(model, `was not reached: the key was rejected (HTTP ${status ?? 200}). Check ${key}.`);
  const said = [status && `HTTP ${status}`, !isAboutKey && quoted(cause, redact)].filter(Boolean).join(": ");

  if (status === 402 || /credit balance|insufficient.quota|billing/i.test(cause))
    return missing(model, `is out of credit or quota (${said}). Check the billing of the account behind ${key}.`);
  if (status === 403) return missing(model, `is closed to this key (${said}). Check ${key}, or change ${name}.`);
  if (status === 404 || /not a valid model|model.not.found/i.test(cause))
    return missing(model, `is unknown to ${model.vendor} (${said}). Check ${name} and ${url}.`);
  if (status === 429)
    return missing(model, `is rate limited (${said}). Try again later, or raise the account's rate limit.`);
  if (!status || status === 408 || status >= 500) return missing(model, `is unavailable (${said}). Try again later.`);
  return missing(model, `rejected the request (${said}). Set ${name} to another model.`);
}

/** A call that was not sent, or got no reply. */
export function failureFrom(model: Model, error: unknown, redact: Redact): ModelAnswer<never> {
  if (error instanceof ConvergeError) return missing(model, `was not asked. ${redact(error.message)}`);
  const said = quoted(messageOf(error), redact);
  return missing(model, `could not be reached (${said}). Check ${variable(model.vendor, "BASE_URL")} and the network.`);
}
