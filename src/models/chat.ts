import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { digest } from "../core/digest.js";
import { messageOf } from "../core/errors.js";
import { statusOf, type Call, type Reply } from "./call.js";
import type { Endpoint } from "./vendors.js";

/** The SDK reads OpenAI's organisation, project and custom headers from the environment. Other vendors get none. */
class OtherVendor extends OpenAI {
  constructor(options: { apiKey: string; baseURL: string }) {
    super({ ...options, adminAPIKey: null, organization: null, project: null });
    this._options.defaultHeaders = undefined;
  }
}

function clientFor({ vendor, url, key = "none" }: Endpoint): OpenAI {
  return new (vendor === "openai" ? OpenAI : OtherVendor)({ apiKey: key, baseURL: url });
}

/** The two points on which servers that speak chat completions differ. */
interface Dialect {
  takesSchema: boolean;
  limit: "max_completion_tokens" | "max_tokens";
}

/** What marks the end of the cached prefix. Other models cache any repeated prefix unasked. */
function cacheMark({ endpoint: { vendor }, model }: Call): object | undefined {
  const generation = Number(/^gpt-(\d+(?:\.\d+)?)/.exec(model)?.[1]);
  if (vendor === "openai" && generation >= 5.6) return { prompt_cache_breakpoint: { mode: "explicit" } };
  if (vendor === "openrouter" && model.startsWith("anthropic/")) return { cache_control: { type: "ephemeral" } };
  return undefined;
}

function userContent(call: Call, task: string): string | OpenAI.ChatCompletionContentPartText[] {
  if (!call.context.trim()) return task;
  const mark = cacheMark(call);
  if (!mark) return `${call.context}\n\n${task}`;
  return [
    { type: "text", text: call.context, ...mark },
    { type: "text", text: task },
  ];
}

function requestFor(call: Call, dialect: Dialect): OpenAI.ChatCompletionCreateParamsNonStreaming {
  const { vendor } = call.endpoint;
  const format = zodResponseFormat(call.schema, call.name);
  // A router or a local server may accept the schema and then ignore it.
  const isEnforced = dialect.takesSchema && (vendor === "openai" || vendor === "gemini");
  const shape = `Answer with one JSON object of this schema, and nothing else:\n${JSON.stringify(format.json_schema.schema)}`;
  return {
    model: call.model,
    messages: [
      { role: "system", content: call.system },
      { role: "user", content: userContent(call, isEnforced ? call.task : `${call.task}\n\n${shape}`) },
    ],
    [dialect.limit]: call.maxOutputTokens,
    ...(dialect.takesSchema && { response_format: format }),
    // Other vendors reject fields that they do not know.
    ...(vendor === "openai" && { store: false, prompt_cache_key: digest([call.system, call.context]) }),
  };
}

/** The dialect to try after the server rejected a request, if one is left. */
function fallBack({ endpoint }: Call, dialect: Dialect, error: unknown): Dialect | undefined {
  if (![400, 422, 501].includes(statusOf(error) ?? 0)) return undefined;
  const complaint = messageOf(error);
  if (dialect.limit === "max_tokens" && complaint.includes("max_completion_tokens"))
    return { ...dialect, limit: "max_completion_tokens" };
  const mayBeSchema = endpoint.vendor === "compatible" || /response_format|json_schema/.test(complaint);
  return dialect.takesSchema && mayBeSchema ? { ...dialect, takesSchema: false } : undefined;
}

async function complete(call: Call, dialect: Dialect): Promise<OpenAI.ChatCompletion> {
  try {
    return await clientFor(call.endpoint).chat.completions.create(requestFor(call, dialect), { signal: call.signal });
  } catch (error) {
    const next = fallBack(call, dialect, error);
    if (!next) throw error;
    return complete(call, next);
  }
}

function endingOf({ finish_reason, message }: OpenAI.ChatCompletion.Choice): Reply["ending"] {
  if (message.refusal || finish_reason === "content_filter") return "refused";
  return finish_reason === "length" ? "cut-off" : "complete";
}

export async function send(call: Call): Promise<Reply> {
  const limit = call.endpoint.vendor === "openai" ? "max_completion_tokens" : "max_tokens";
  // A wrong URL can answer 200 with anything, and a router reports its upstream's failure so too.
  const { choices, usage }: Partial<OpenAI.ChatCompletion> = await complete(call, { takesSchema: true, limit });
  const choice = choices?.[0];
  if (!choice) throw new Error("The reply was not a chat completion.");
  return {
    ending: endingOf(choice),
    text: choice.message.content ?? "",
    inputTokens: usage?.prompt_tokens,
    // Gemini counts its thinking in the total only.
    outputTokens: usage && Math.max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens || 0),
  };
}
