import type { ZodType } from "zod";
import { messageOf } from "../core/errors.js";
import { clip } from "../report/text.js";
import { statusOf, type Reply } from "./call.js";
import type { Answer, Model } from "./types.js";
import { variable } from "./vendors.js";

type Redact = (text: string) => string;

export const missing = (model: Model, problem: string): Answer<never> => ({
  ok: false,
  problem: `${model.name} ${problem}`,
});

/** A fence around the whole answer is only packaging, and so is a local model's thinking before it. */
function jsonOf(text: string, redact: Redact): unknown {
  const bare = text.replace(/^\s*<think>[^]*?<\/think>/, "").trim();
  const json = /^```(?:json)?([^]*)```$/i.exec(bare)?.[1] ?? bare;
  try {
    // Redacting after parsing also finds a secret that JSON's escapes would have hidden.
    return JSON.parse(json, (_, value: unknown) => (typeof value === "string" ? redact(value) : value));
  } catch {
    return undefined;
  }
}

export function answerFrom<T>(model: Model, reply: Reply, schema: ZodType<T>, redact: Redact): Answer<T> {
  const cure = (kind: string) => `Try again, or set ${variable(model.vendor, "MODEL")} to ${kind}.`;
  if (reply.ending === "refused") return missing(model, `refused to answer. ${cure("another model")}`);
  if (reply.ending === "cut-off")
    return missing(model, `was cut off at its output limit. ${cure("a model that reasons more briefly")}`);
  if (reply.ending === "overflow") return missing(model, `ran out of context. ${cure("a model with a larger window")}`);

  const shapeCure = cure("a model with structured output");
  if (!reply.text.trim()) return missing(model, `gave an empty answer. ${shapeCure}`);
  const json = jsonOf(reply.text, redact);
  if (json === undefined) return missing(model, `answered in prose, not JSON. ${shapeCure}`);
  const parsed = schema.safeParse(json);
  if (parsed.success) return { ok: true, value: parsed.data };
  const field = parsed.error.issues[0]?.path.join(".") || "the root";
  return missing(model, `answered in the wrong shape, at ${field}. ${shapeCure}`);
}

export function failureFrom(model: Model, error: unknown, redact: Redact): Answer<never> {
  const key = variable(model.vendor, "API_KEY");
  const url = variable(model.vendor, "BASE_URL");
  const name = variable(model.vendor, "MODEL");
  const status = statusOf(error);
  const said = clip(redact(messageOf(error)), 200);

  if (status === undefined) return missing(model, `could not be reached (${said}). Check ${url} and the network.`);
  // The vendor's own words are left out here, as they quote part of the key. Gemini says it with a 400.
  if (status === 401 || /api.key/i.test(said))
    return missing(model, `was not reached: the key was rejected (HTTP ${status}). Check ${key}.`);
  if (status === 402 || /credit balance|insufficient.quota|billing/i.test(said))
    return missing(
      model,
      `is out of credit or quota (HTTP ${status}). Check the billing of the account behind ${key}.`,
    );
  if (status === 403) return missing(model, `is closed to this key (HTTP 403). Check ${key}, or change ${name}.`);
  if (status === 404 || /not a valid model|model.not.found/i.test(said))
    return missing(model, `is unknown to ${model.vendor} (HTTP ${status}). Check ${name} and ${url}.`);
  if (status === 429)
    return missing(model, "is rate limited (HTTP 429). Try again later, or raise the account's rate limit.");
  if (status >= 500) return missing(model, `is unavailable (${said}). Try again later.`);
  return missing(model, `rejected the request (${said}). Set ${name} to another model.`);
}
