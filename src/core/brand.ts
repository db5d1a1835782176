export const unknownBrand = "unknown";

// A derived model ("deepseek-r1-distill-llama") names its maker first, so the base families come last.
const families: Record<string, string> = {
  anthropic: "claude|sonnet|opus|haiku|fable|mythos",
  openai: "(?:chat)?gpt|codex|o[134](?!\\d)",
  google: "gemini|(?:code)?gemma",
  xai: "x-ai|grok",
  deepseek: "deep-seek",
  moonshot: "moonshotai|kimi",
  zhipu: "z-ai|(?:chat)?glm",
  minimax: "abab",
  cohere: "command-[ar]",
  amazon: "nova",
  microsoft: "phi",
  nvidia: "nemotron",
  mistral: "mistralai|(?:mix|code|dev|magis|minis|pix)s?tral",
  alibaba: "qwen|qwq",
  meta: "(?:code)?llama",
};

const patterns = Object.entries(families).map(([brand, names]) => ({
  brand,
  pattern: new RegExp(`(?<![a-z0-9])(?:${brand}|${names})(?![a-z])`, "i"),
}));

const match = (text: string) => patterns.find(({ pattern }) => pattern.test(text))?.brand;

/** Who made a model, from its name or its maker's. A router's prefix, as in "openai/qwen3", counts last. */
export const brandOf = (modelName: string): string =>
  match(modelName.slice(modelName.lastIndexOf("/") + 1)) ?? match(modelName) ?? unknownBrand;
