import type { Vendor } from "./types.js";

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
