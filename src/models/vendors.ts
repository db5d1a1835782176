import { z } from "zod";

// What the operator's environment sets up.

export type Vendor = "anthropic" | "openai" | "gemini" | "openrouter" | "compatible";

/** In order of preference. Each reads `<VENDOR>_API_KEY`, `<VENDOR>_BASE_URL` and `<VENDOR>_MODEL`. */
export const vendors: { vendor: Vendor; url?: string; models: string[] }[] = [
  { vendor: "anthropic", url: "https://api.anthropic.com", models: ["claude-sonnet-5-6"] },
  { vendor: "openai", url: "https://api.openai.com/v1", models: ["gpt-6.1-sol"] },
  { vendor: "gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai", models: ["gemini-3.8-flash"] },
  {
    vendor: "openrouter",
    url: "https://openrouter.ai/api/v1",
    models: ["anthropic/claude-sonnet-5.5", "openai/gpt-6.1-sol", "google/gemini-3.8-flash"],
  },
  { vendor: "compatible", models: [] },
];

export const variable = (vendor: Vendor, setting: "API_KEY" | "BASE_URL" | "MODEL"): string =>
  `${vendor.toUpperCase()}_${setting}`;

export interface Endpoint {
  vendor: Vendor;
  url: string;
  /** A local server may need none. */
  key?: string;
  models: string[];
}

export const listOf = (value = ""): string[] => [...new Set(value.split(/[\s,]+/).filter(Boolean))];

/** The endpoints that the environment sets up. A blank value is unset, as an Action's absent secret arrives blank. */
export function endpointsFrom(env: NodeJS.ProcessEnv): Endpoint[] {
  return vendors.flatMap(({ vendor, ...defaults }) => {
    const key = env[variable(vendor, "API_KEY")]?.trim() || undefined;
    const url = env[variable(vendor, "BASE_URL")]?.trim() || defaults.url;
    const named = listOf(env[variable(vendor, "MODEL")]);
    if (!url || (!key && vendor !== "compatible")) return [];
    return [{ vendor, url, key, models: named.length > 0 ? named : defaults.models }];
  });
}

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
