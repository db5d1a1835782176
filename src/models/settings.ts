import { z } from "zod";

const efforts = ["low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof efforts)[number];

/** How the operator wants every model asked. The effort "default" leaves it to the vendor. */
export type ModelSettings = { maxOutputTokens: number; effort?: Effort | "default" } | { problem: string };

const Variables = z.object({
  // Thinking counts against it, and OpenAI advises leaving 25,000 for that.
  CONVERGE_MAX_OUTPUT_TOKENS: z.coerce
    .number({ error: "a whole number of 1000 or more" })
    .int()
    .min(1000)
    .default(32_000),
  CONVERGE_EFFORT: z.enum([...efforts, "default"], { error: `${efforts.join(", ")} or default` }).optional(),
});

/** A blank value is unset. A wrong one stops the model calls, and not the rest of the gate. */
export function modelSettingsFrom(env: NodeJS.ProcessEnv): ModelSettings {
  const parsed = Variables.safeParse({
    CONVERGE_MAX_OUTPUT_TOKENS: env.CONVERGE_MAX_OUTPUT_TOKENS?.replace(/[\s,_]/g, "") || undefined,
    CONVERGE_EFFORT: env.CONVERGE_EFFORT?.trim().toLowerCase() || undefined,
  });
  if (parsed.success)
    return { maxOutputTokens: parsed.data.CONVERGE_MAX_OUTPUT_TOKENS, effort: parsed.data.CONVERGE_EFFORT };
  const [issue] = parsed.error.issues;
  return { problem: `Set ${String(issue?.path[0])} to ${issue?.message}.` };
}
