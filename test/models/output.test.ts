import { tokensOf } from "../../src/core/usage.js";
import { cutOff, envelope, httpError } from "../support/models.js";
import { connect, opinion } from "./setup.js";

const usual = { maxOutputTokens: undefined };
const limitOf = ({ body }) => body.max_tokens ?? body.max_completion_tokens;
const effortOf = ({ body }) => body.output_config?.effort ?? body.reasoning?.effort ?? body.reasoning_effort;
const sent = ({ calls }) => calls.map((call) => [limitOf(call), effortOf(call)]);

describe.each([
  ["anthropic", "medium"],
  ["openai", "medium"],
  ["gemini", "medium"],
  ["openrouter", "medium"],
  ["compatible", undefined],
])("%s", (vendor, effort) => {
  test("gets room to think, and one more try at low effort when it is cut off", async () => {
    const { ask, server } = await connect(vendor, (call) => (effortOf(call) === "low" ? opinion : cutOff()));
    expect((await ask(usual)).ok).toBe(true);
    expect(sent(server)).toEqual([
      [32_000, effort],
      [32_000, "low"],
    ]);
  });

  test("is asked without an effort or a limit that it rejects, from then on", async () => {
    const picky = (call) => {
      if (effortOf(call)) return httpError(400, "This model does not support the effort parameter.");
      return limitOf(call) > 16_384 ? httpError(400, "max_tokens is too large: at most 16384") : opinion;
    };
    const { ask, server } = await connect(vendor, picky, {}, { CONVERGE_EFFORT: "high" });
    expect([(await ask(usual)).ok, (await ask(usual)).ok]).toEqual([true, true]);
    expect(sent(server).slice(2)).toEqual(Array(2).fill([16_000, undefined]));
  });
});

test.each([
  ["anthropic", 400, "input length and `max_tokens` exceed context limit: 180000 + 32000 > 200000"],
  ["compatible", 400, "'max_tokens' is too large: 32000. This model's maximum context length is 40960 tokens."],
  ["openai", 413, "Request too large on tokens per min (TPM)"],
])("%s: a limit that was halved for one long prompt is whole again for the next", async (vendor, status, cause) => {
  const tight = (call) => (call.text.includes("Long.") && limitOf(call) > 8000 ? httpError(status, cause) : opinion);
  const { ask, server } = await connect(vendor, tight);
  expect([(await ask({ ...usual, context: "Long." })).ok, (await ask(usual)).ok]).toEqual([true, true]);
  expect(server.calls.map(limitOf)).toEqual([32_000, 16_000, 8000, 32_000]);
});

test("an answer that is cut off twice is missing, and names the setting", async () => {
  const { ask, server } = await connect("openai", () => cutOff());
  expect((await ask(usual)).problem).toContain("CONVERGE_MAX_OUTPUT_TOKENS");
  expect(server.calls).toHaveLength(2);
});

test.each([
  [{ CONVERGE_MAX_OUTPUT_TOKENS: "64,000", CONVERGE_EFFORT: " High" }, [64_000, "high"]],
  [{ CONVERGE_MAX_OUTPUT_TOKENS: " ", CONVERGE_EFFORT: "default" }, [32_000, undefined]],
])("the operator sets both: %j", async (env, expected) => {
  const { ask, server } = await connect("anthropic", undefined, {}, env);
  await ask(usual);
  expect(sent(server)).toEqual([expected]);
});

test.each([
  ["CONVERGE_MAX_OUTPUT_TOKENS", "lots", "a whole number"],
  ["CONVERGE_MAX_OUTPUT_TOKENS", "32", "a whole number"],
  ["CONVERGE_EFFORT", "hard", "low, medium"],
])("%s=%s is named, and nothing is sent", async (name, value, wanted) => {
  const { ask, server } = await connect("openai", undefined, {}, { [name]: value });
  expect((await ask(usual)).problem).toContain(`Set ${name} to ${wanted}`);
  expect(server.calls).toEqual([]);
});

test("a budget smaller than the limit still pays for every call that it can", async () => {
  const { ask, server } = await connect("openai", undefined, { tokens: 10_000 });
  const answers = await Promise.all([ask(usual), ask(usual), ask(usual)]);
  expect(answers.map(({ ok }) => ok)).toEqual([true, true, true]);
  expect(Math.max(...server.calls.map(limitOf))).toBeLessThan(10_000);
});

test.each([
  ["says so", (call) => ({ prompt_tokens: 20, completion_tokens: limitOf(call) })],
  ["gives no usage", () => undefined],
])("a model that uses all its room and %s stays within the budget, second tries included", async (_, usageOf) => {
  const greedy = (call) => envelope({ choices: [{ finish_reason: "length", message: {} }], usage: usageOf(call) });
  const { ask, budget, server } = await connect("openai", greedy, { tokens: 110_000 });
  const answers = await Promise.all([ask(usual), ask(usual), ask(usual)]);
  expect(server.calls.map(limitOf).reduce((sum, limit) => sum + limit)).toBeLessThan(110_000);
  expect(tokensOf(budget.usage())).toBeLessThanOrEqual(110_000);
  expect(answers.map(({ problem }) => problem)).toEqual(Array(3).fill(expect.stringContaining("panel.tokenBudget")));
});

test("room that is only reserved does not look spent", async () => {
  const left = [];
  const { ask, budget } = await connect("openai", () => (left.push(budget.tokensLeft()), opinion), { tokens: 35_000 });
  await ask(usual);
  expect(left).toEqual([35_000]);
});
