import { keyHint, resolveModel } from "../../src/models/choose.js";
import { modelsFrom } from "../../src/models/index.js";

const available = (env) => modelsFrom(env).available;
const local = (name, env = {}) =>
  available({ COMPATIBLE_BASE_URL: "http://127.0.0.1/v1", COMPATIBLE_MODEL: name, ...env })[0];

test("blank values count as unset", () => {
  expect(available({ OPENAI_API_KEY: " ", ANTHROPIC_API_KEY: "", COMPATIBLE_BASE_URL: "\n" })).toEqual([]);
  expect(available({ OPENAI_API_KEY: "k", OPENAI_MODEL: " " })).toEqual(available({ OPENAI_API_KEY: "k" }));
});

test("three vendors' keys, or OpenRouter's alone, give three trusted brands and hold no key", () => {
  const direct = { ANTHROPIC_API_KEY: "s3cr3t", OPENAI_API_KEY: "s3cr3t", GEMINI_API_KEY: "s3cr3t" };
  for (const models of [available(direct), available({ OPENROUTER_API_KEY: "s3cr3t" })]) {
    expect(models.filter((model) => model.trusted).map((model) => model.brand)).toEqual([
      "anthropic",
      "openai",
      "google",
    ]);
    expect(JSON.stringify(models)).not.toContain("s3cr3t");
  }
});

test("a brand comes from the name and not from the endpoint", () => {
  const models = available({ OPENAI_API_KEY: "k", OPENAI_MODEL: "claude-opus-5-6 , x-ai/grok-4," });
  expect(models.map((model) => model.brand)).toEqual(["anthropic", "xai"]);
});

test.each(["gpt-5.4-mini", "claude-haiku-5-5", "gpt-oss:20b", "qwen3-coder:30b", "llama3", "gemma3", "house-model"])(
  "%s only advises until the operator vouches for it",
  (name) => {
    expect(local(name).trusted).toBe(false);
    expect(local(name, { CONVERGE_TRUSTED_MODELS: `other, ${name.toUpperCase()}` }).trusted).toBe(true);
    expect(local(name, { CONVERGE_TRUSTED_MODELS: `compatible:${name}` }).trusted).toBe(true);
  },
);

test.each(["gpt-6.1-sol", "gemini-3.8-flash", "Qwen3-Coder-480B-A35B"])("%s is trusted on any endpoint", (name) => {
  expect(local(name).trusted).toBe(true);
});

test("a seat can name any model of a vendor that has a key", () => {
  const models = [...available({ ANTHROPIC_API_KEY: "k" }), local("qwen3:8b", { CONVERGE_TRUSTED_MODELS: "qwen3:8b" })];
  expect(resolveModel(models, " Anthropic: claude-opus-5-6")).toMatchObject({ name: "claude-opus-5-6", trusted: true });
  expect(resolveModel(models, "compatible:qwen3:8b")).toMatchObject({ name: "qwen3:8b", trusted: true });
  expect(resolveModel(models, "compatible:qwen3:4b").trusted).toBe(false);
  expect(resolveModel(models, "openai:gpt-6.1-sol")).toBeUndefined();
  expect(resolveModel(models, "anthropic")).toBeUndefined();
});

test("the hint names only keys that bring another brand", () => {
  expect(keyHint(["anthropic"])).toBe("Set OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY.");
  expect(keyHint(["anthropic", "openai", "google"])).toContain("OPENROUTER_MODEL");
});
