import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import type { Call, Reply } from "./call.js";

const endings: Partial<Record<Anthropic.StopReason, Reply["ending"]>> = {
  refusal: "refused",
  max_tokens: "cut-off",
  pause_turn: "cut-off",
  model_context_window_exceeded: "overflow",
};

export async function send(call: Call): Promise<Reply> {
  const client = new Anthropic({
    apiKey: call.endpoint.key,
    authToken: null,
    baseURL: call.endpoint.url,
    // Without a stated timeout the SDK refuses to ask for a long answer unstreamed.
    timeout: Anthropic.DEFAULT_TIMEOUT,
  });
  const cached = { cache_control: { type: "ephemeral" } } as const;
  const content: Anthropic.TextBlockParam[] = [
    { type: "text", text: call.context, ...cached },
    { type: "text", text: call.task },
  ];

  // `parse` would throw on a refusal or a cut-off answer, and lose the stop reason and the usage.
  const { usage, ...message } = await client.messages.create(
    {
      model: call.model,
      max_tokens: call.maxOutputTokens,
      system: call.system,
      messages: [{ role: "user", content: content.filter((block) => block.text.trim()) }],
      output_config: { format: zodOutputFormat(call.schema) },
    },
    { signal: call.signal },
  );
  return {
    ending: endings[message.stop_reason ?? "end_turn"] ?? "complete",
    text: message.content.map((block) => (block.type === "text" ? block.text : "")).join(""),
    inputTokens: usage.input_tokens + (usage.cache_creation_input_tokens ?? 0) + (usage.cache_read_input_tokens ?? 0),
    outputTokens: usage.output_tokens,
  };
}
