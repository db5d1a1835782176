import { brandOf } from "../../src/core/brand.js";

test.each([
  ["claude-sonnet-5-6", "anthropic"],
  ["us.anthropic.claude-opus-4-6-v1:0", "anthropic"],
  [" Anthropic ", "anthropic"],
  ["GPT-6.1-sol", "openai"],
  ["o3-mini", "openai"],
  ["models/gemini-3.8-flash", "google"],
  ["openai/qwen3-coder:30b", "alibaba"],
  ["deepseek-r1-distill-llama-70b", "deepseek"],
  ["meta-llama/Llama-4-Maverick", "meta"],
  ["x-ai/grok-4", "xai"],
  ["devstral", "mistral"],
  ["mixtral:8x7b", "mistral"],
  ["openrouter/auto", "unknown"],
  ["dolphin", "unknown"],
  ["ollama", "unknown"],
  ["", "unknown"],
])("the brand of %j is %s", (name, brand) => {
  expect(brandOf(name)).toBe(brand);
});
