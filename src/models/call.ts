import { messageOf } from "../core/errors.js";
import { errorIn } from "./adapter.js";
import type { Dialect, VendorReply, VendorRequest } from "./types.js";
import type { Vendor } from "./vendors.js";

/** With less room for its answer than this, a call is not worth its input. */
export const leastOutput = 4000;

/** The HTTP status that either SDK puts on an error. There is none where no answer came. */
const statusOf = (error: unknown): number | undefined =>
  error instanceof Error && "status" in error && typeof error.status === "number" ? error.status : undefined;

/** Loads the vendor's SDK. */
export async function adapterFor(
  vendor: Vendor,
): Promise<(call: VendorRequest, dialect: Dialect) => Promise<VendorReply>> {
  return vendor === "anthropic" ? (await import("./anthropic.js")).sendAnthropic : (await import("./chat.js")).sendChat;
}

async function sendOnce(call: VendorRequest, dialect: Dialect): Promise<VendorReply> {
  const maxOutputTokens = Math.min(call.maxOutputTokens, dialect.mostOutput ?? Infinity);
  const request = { ...call, maxOutputTokens, effort: dialect.noEffort ? undefined : call.effort };
  try {
    return await (
      await adapterFor(call.endpoint.vendor)
    )(request, dialect);
  } catch (error) {
    const status = statusOf(error);
    if (!status) throw error;
    const cause = errorIn(error instanceof Error && "error" in error ? error.error : undefined)?.cause;
    // A vendor bills nothing for a request that it rejects.
    return { ending: "failed", text: "", status, cause: cause ?? messageOf(error), inputTokens: 0, outputTokens: 0 };
  }
}

/** The dialect to try after the server rejected a request, if one is left. */
function fallBack(call: VendorRequest, dialect: Dialect, { status = 0, cause = "" }: VendorReply): Dialect | undefined {
  const { vendor } = call.endpoint;
  const limit = Math.min(call.maxOutputTokens, dialect.mostOutput ?? Infinity);
  const isChat = vendor !== "anthropic";
  const isTooMuch = /max_?(completion_|output_?|new_)?tokens|context (length|window)|tokens per min/i.test(cause);
  const smaller = isTooMuch && limit > leastOutput && { ...dialect, mostOutput: Math.max(leastOutput, limit >> 1) };
  // A router's credit, or an account's rate limit, may not cover the whole output limit.
  if ([402, 413].includes(status) || (status === 429 && /too large/i.test(cause))) return smaller || undefined;
  if (![400, 422, 501].includes(status)) return undefined;

  if (isChat && vendor !== "openai" && !dialect.newLimitName && cause.includes("max_completion_tokens"))
    return { ...dialect, newLimitName: true };
  const hasEffort = call.effort && !dialect.noEffort;
  if (hasEffort && /effort|reasoning|thinking/i.test(cause)) return { ...dialect, noEffort: true };
  if (smaller) return smaller;
  const mayBeSchema = vendor === "compatible" || /response_format|schema|invalid argument/i.test(cause);
  if (isChat && mayBeSchema && !dialect.noSchema) return { ...dialect, noSchema: true };
  return vendor === "compatible" && hasEffort ? { ...dialect, noEffort: true } : undefined;
}

/** Whether the request was too large for its prompt's length, and not because of the output limit alone. */
const blamesPrompt = ({ status, cause = "" }: VendorReply) =>
  status === 413 || /context|input|prompt|tokens per min/i.test(cause);

/** Throws only where no reply came. The dialect that it gives back is the one that worked, or else the one given. */
export async function send(call: VendorRequest, known: Dialect = {}) {
  for (let dialect = known; ;) {
    const reply = await sendOnce(call, dialect);
    if (reply.ending !== "failed") return { reply, dialect };
    const next = reply.outputTokens ? undefined : fallBack(call, dialect, reply);
    if (!next) return { reply, dialect: known };
    // A limit that was lowered to make room for one long prompt must not cut off the answers to shorter ones.
    if (next.mostOutput && next.mostOutput !== dialect.mostOutput && blamesPrompt(reply))
      call = { ...call, maxOutputTokens: next.mostOutput };
    else dialect = next;
  }
}
