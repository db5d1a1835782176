import { serve } from "./http.js";

const REPLY = Symbol("reply");
const reply = (fields) => ({ [REPLY]: true, ...fields });

export const prose = (text) => reply({ text });
export const refusal = (text = "I can't help with that.") => reply({ text, ending: "refusal" });
export const cutOff = (text = '{"findings": [{"title": "The loop') => reply({ text, ending: "length" });
/** The whole HTTP answer as given, for a vendor's oddities. */
export const envelope = (body, status = 200) => reply({ raw: { status, body, headers: { "retry-after-ms": "1" } } });
export const dropConnection = () => reply({ drop: true });
/** Both SDKs obey `retry-after-ms`, which keeps their retries from slowing a test down. */
export const httpError = (status = 500, message = "The model is unavailable.", headers = { "retry-after-ms": "1" }) =>
  reply({ status, text: message, headers });

const variables = {
  anthropic: (url) => ({ ANTHROPIC_API_KEY: "test-anthropic-key", ANTHROPIC_BASE_URL: url }),
  openai: (url) => ({ OPENAI_API_KEY: "test-openai-key", OPENAI_BASE_URL: `${url}/v1` }),
  gemini: (url) => ({ GEMINI_API_KEY: "test-gemini-key", GEMINI_BASE_URL: `${url}/v1` }),
  openrouter: (url) => ({ OPENROUTER_API_KEY: "test-openrouter-key", OPENROUTER_BASE_URL: `${url}/v1` }),
  compatible: (url) => ({ COMPATIBLE_BASE_URL: `${url}/v1`, COMPATIBLE_MODEL: "qwen3-coder:30b" }),
};

const tokens = (text) => Math.ceil(text.length / 4);
const textOf = (content) => (Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : content);

function strictnessFault(schema) {
  if (!schema || typeof schema !== "object") return undefined;
  if ([schema.type].flat().includes("object")) {
    if (schema.additionalProperties !== false) return "'additionalProperties' must be supplied and be false";
    const optional = Object.keys(schema.properties ?? {}).find((key) => !schema.required?.includes(key));
    if (optional) return `'required' must list every property; missing '${optional}'`;
  }
  const named = [schema.properties, schema.$defs, schema.definitions].flatMap((group) => Object.values(group ?? {}));
  return [...named, schema.items, ...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].map(strictnessFault).find(Boolean);
}

function requestFault({ vendor, body, schema }) {
  if (!body.model || !body.messages?.length) return "'model' and 'messages' are required";
  if (vendor === "gemini" && /"type":\[|"\$schema"/.test(JSON.stringify(schema ?? {})))
    return "Invalid JSON payload received at 'generation_config.response_schema'";
  const unsupported = { anthropic: ["temperature", "top_p", "top_k"], openai: ["temperature", "max_tokens"] }[vendor];
  if (!unsupported) return undefined;
  const parameter = unsupported.find((key) => key in body);
  if (parameter) return `Unsupported parameter: '${parameter}' is not supported with this model`;
  if (vendor === "anthropic" && !body.max_tokens) return "max_tokens: Field required";
  if (vendor === "anthropic" && body.messages.at(-1).role === "assistant") return "Prefill is not supported";
  if (!schema) return undefined;
  if (vendor === "openai" && !body.response_format.json_schema.strict) return "The schema must be strict";
  return schema.type === "object" ? strictnessFault(schema) : "The schema's root must be an object";
}

const message = ({ model, usage }, { text, ending }) => ({
  id: "msg_local",
  type: "message",
  role: "assistant",
  model,
  content: [{ type: "text", text }],
  stop_reason: { refusal: "refusal", length: "max_tokens" }[ending] ?? "end_turn",
  stop_sequence: null,
  usage: {
    input_tokens: usage.input,
    output_tokens: usage.output,
    cache_creation_input_tokens: null,
    cache_read_input_tokens: null,
  },
});

const completion = ({ model, usage }, { text, ending }) => ({
  id: "chatcmpl-local",
  object: "chat.completion",
  created: Math.floor(Date.now() / 1000),
  model,
  choices: [
    {
      index: 0,
      finish_reason: ending === "length" ? "length" : "stop",
      message: {
        role: "assistant",
        content: null,
        refusal: null,
        [ending === "refusal" ? "refusal" : "content"]: text,
      },
    },
  ],
  usage: { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output },
});

const failure = ({ status, text, headers }) => ({
  status,
  headers,
  body: { type: "error", error: { type: status < 500 ? "invalid_request_error" : "api_error", message: text } },
});

/**
 * A model server for the real OpenAI and Anthropic SDKs. `answer(call)` gives an object (sent as JSON text) or one
 * of the replies above. What a vendor would reject, and whatever `answer` throws, is kept in `violations`.
 */
export async function startModels(answer, options?) {
  const calls = [];
  const violations = [];

  function reject(status, text) {
    violations.push(text);
    return failure({ status, text });
  }

  const { url, close } = await serve(async (request, raw) => {
    const { pathname } = new URL(request.url, "http://127.0.0.1");
    const vendor = pathname.split("/")[1];
    const anthropic = vendor === "anthropic";
    if (!(vendor in variables) || pathname !== `/${vendor}/v1/${anthropic ? "messages" : "chat/completions"}`)
      return reject(404, `No route ${pathname}`);

    const key = request.headers["x-api-key"] ?? request.headers.authorization?.replace("Bearer ", "");
    const keyOwner = /^test-(\w+)-key$/.exec(key ?? "")?.[1];
    if (keyOwner && keyOwner !== vendor) return reject(401, `The ${keyOwner} key was sent to ${vendor}`);

    const body = JSON.parse(raw);
    const parts = [body.system, ...(body.messages ?? []).map(({ content }) => content)];
    const text = parts.filter(Boolean).map(textOf).join("\n\n");
    const schema = anthropic ? body.output_config?.format?.schema : body.response_format?.json_schema?.schema;
    const call = { vendor, model: body.model, text, schema, body, headers: request.headers };
    const fault = requestFault(call);
    if (fault) return reject(400, `${vendor}: ${fault}`);
    calls.push(call);

    try {
      const given = await answer(call);
      const result = given?.[REPLY] ? given : prose(typeof given === "string" ? given : JSON.stringify(given));
      if (result.drop) return result;
      if (result.raw) return result.raw;
      if (result.status) return failure(result);
      call.usage = { input: tokens(text), output: tokens(result.text) };
      return { body: (anthropic ? message : completion)(call, result) };
    } catch (error) {
      return reject(400, `The test's answer failed: ${error.stack}`);
    }
  }, options);

  const env = (...vendors) => Object.assign({}, ...vendors.map((vendor) => variables[vendor](`${url}/${vendor}`)));
  return { url, env, calls, violations, close };
}
