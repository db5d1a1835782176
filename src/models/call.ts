import type { Question } from "./types.js";
import type { Endpoint } from "./vendors.js";

/** One question, redacted and ready for a vendor. */
export interface Call extends Required<Question<unknown>> {
  endpoint: Endpoint;
  model: string;
  signal: AbortSignal;
}

/** What came back, in the same terms for every vendor. */
export interface Reply {
  ending: "complete" | "refused" | "cut-off" | "overflow";
  text: string;
  /** Left out by some compatible servers. */
  inputTokens?: number;
  outputTokens?: number;
}

export async function send(call: Call): Promise<Reply> {
  const adapter = await (call.endpoint.vendor === "anthropic" ? import("./anthropic.js") : import("./chat.js"));
  return adapter.send(call);
}

/** The HTTP status that either SDK puts on an error. There is none where no answer came. */
export const statusOf = (error: unknown): number | undefined =>
  error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;
