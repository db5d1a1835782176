import { guardCommand } from "../../src/cli/calculators.js";
import { parseAndGuard } from "../../src/triage/guard.js";

const cross = { generator: "claude", verifier: "gpt-6.1-sol" };
const same = { generator: " Claude-Opus-5-6", verifier: "ANTHROPIC" };

test.each([
  ["another brand", cross],
  ["a model reviewing a human", { generator: "Human", verifier: "gemini" }],
  ["a human reviewing a model", { generator: "gemini", verifier: "human" }],
  ["a repair after a failed oracle, by any brand", { ...same, oracle: "available", oracleResult: "FAIL" }],
  ["review of an uncertain change whose oracle passed", { ...cross, oracleResult: "pass", confidence: "uncertain" }],
  ["review of a clean change that no oracle checked", { ...cross, oracle: "none", confidence: "clean" }],
])("the guard allows %s", (_, input) => {
  expect(parseAndGuard(input).verdict).toBe("ALLOW");
});

test.each([
  ["generator is missing", {}],
  ["verifier is missing", { generator: "claude", verifier: " ", oracleResult: "fail" }],
  ["no known brand", { ...cross, verifier: "house-model" }],
  ['oracle "maybe" is unknown', { ...cross, oracle: "maybe" }],
  ['oracle result "" is unknown', { ...cross, oracleResult: "" }],
  ['confidence "high" is unknown', { ...cross, confidence: "high" }],
  ["With no oracle", { ...cross, oracle: "none", oracleResult: "fail" }],
  ["the change is clean", { ...cross, oracle: "available", oracleResult: "pass", confidence: "clean" }],
  ["both anthropic", same],
])("the guard refuses and says: %s", (reason, input) => {
  expect(parseAndGuard(input)).toEqual({ verdict: "REFUSE", reason: expect.stringContaining(reason) });
});

test("the command prints the verdict and exits with 0 or 3", () => {
  const log = jest.spyOn(console, "log").mockImplementation(() => {});
  expect([guardCommand(cross), guardCommand(same)]).toEqual([0, 3]);
  expect(log.mock.calls.map(([line]) => JSON.parse(line))).toEqual([parseAndGuard(cross), parseAndGuard(same)]);
  log.mockRestore();
});
