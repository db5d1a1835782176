import { roundsCommand } from "../../src/cli/calculators.js";

const good = { rho: "0.9", gap: "1", valueCost: "100" };

function printed(options) {
  const log = jest.spyOn(console, "log").mockImplementation(() => {});
  expect(roundsCommand(options)).toBe(0);
  const [line] = log.mock.lastCall;
  log.mockRestore();
  return line;
}

test("rounds prints the first rejected round and the last worth running", () => {
  expect(JSON.parse(printed({ ...good, json: true }))).toEqual({ firstRejected: 23, lastWorthRunning: 22 });
  expect(printed(good)).toContain("at most 22 rounds");
  expect(printed({ ...good, valueCost: "1" })).toContain("Run no round");
});

test.each([
  [{ rho: undefined }, "--rho is missing"],
  [{ gap: " " }, "--gap is missing"],
  [{ rho: "1" }, '--rho cannot be "1"'],
  [{ rho: "0,5" }, '--rho cannot be "0,5"'],
  [{ gap: "-1" }, '--gap cannot be "-1"'],
  [{ valueCost: "Infinity" }, "--value-cost cannot be"],
  [{ gap: "1e300", valueCost: "1e300" }, "too large"],
])("rounds refuses %j and names the flag", (options, message) => {
  expect(() => roundsCommand({ ...good, ...options })).toThrow(message);
});
