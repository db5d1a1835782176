import { z } from "zod";
import { unlessThrown } from "../core/errors.js";

// What the two adapters, anthropic.ts and chat.ts, have in common.

/** A field that a server may leave out or get wrong, at no loss to the rest of its reply. */
export const lenient = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);

export const LenientText = lenient(z.string());
/** A proxy that does not count says 0. */
export const TokenCount = lenient(z.number().positive().transform(Math.ceil));

/** An answer as a string, or as a list of parts of which some are thinking. */
export const Content = lenient(
  z.union([
    z.string(),
    z
      .array(lenient(z.object({ type: LenientText, text: LenientText })))
      .transform((parts) => parts.map((part) => (/text$/.test(part?.type ?? "text") && part?.text) || "").join("")),
  ]),
);

/** Some servers give JSON the wrong content type, and Gemini wraps it in a list. */
export function unwrap(body: unknown): unknown {
  if (Array.isArray(body)) return body[0];
  if (typeof body !== "string") return body;
  return (unlessThrown(() => [JSON.parse(body) as unknown].flat()) ?? [body])[0];
}

const Failure = z.object({
  error: z.unknown().optional(),
  message: z.unknown().optional(),
  detail: z.unknown().optional(),
  code: lenient(z.coerce.number().int().min(400).max(599)),
  /** OpenRouter's own message is only "Provider returned error". */
  metadata: lenient(z.object({ raw: z.unknown().optional() })),
});

/** The vendor's own words and status for an error, in whichever of the usual shapes it comes. */
export function errorIn(body: unknown): { cause: string; status?: number } | undefined {
  const value = unwrap(body);
  if (typeof value === "string") return value.trim() ? { cause: value } : undefined;
  const failure = Failure.safeParse(value).data;
  if (!failure) return undefined;
  const { error, message, detail, code, metadata } = failure;
  const said = error || message || detail;
  if (!said) return undefined;
  const inner = errorIn(said) ?? { cause: JSON.stringify(said) };
  const more = [typeof error === "string" && errorIn(message), errorIn(metadata?.raw)].flatMap((part) => part || []);
  return { cause: [inner, ...more].map(({ cause }) => cause).join(": "), status: inner.status ?? code };
}
