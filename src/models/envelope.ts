import { z } from "zod";

/** A field that a server may leave out or get wrong, at no loss to the rest of its reply. */
export const lenient = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);

export const Text = lenient(z.string());
/** A proxy that does not count says 0. */
export const Count = lenient(z.number().positive().transform(Math.ceil));

/** An answer as a string, or as a list of parts of which some are thinking. */
export const Content = lenient(
  z.union([
    z.string(),
    z
      .array(lenient(z.object({ type: Text, text: Text })))
      .transform((parts) => parts.map((part) => (/text$/.test(part?.type ?? "text") && part?.text) || "").join("")),
  ]),
);

/** Some servers give JSON the wrong content type, and Gemini wraps it in a list. */
export function unwrapped(body: unknown): unknown {
  if (Array.isArray(body)) return body[0];
  if (typeof body !== "string") return body;
  try {
    return [JSON.parse(body) as unknown].flat()[0];
  } catch {
    return body;
  }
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
  const value = unwrapped(body);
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
