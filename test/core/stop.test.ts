import fc from "fast-check";
import { firstRejectedRound, whyStop } from "../../src/core/stop.js";

const economics = fc.record({
  rho: fc.double({ min: 0, max: 0.99, noNaN: true }),
  gap: fc.double({ min: 0, max: 1, noNaN: true }),
  valueCost: fc.double({ min: 0, max: 1e6, noNaN: true }),
});

describe("n*", () => {
  test.each([
    [0.3, [4, 5, 7]],
    [0.5, [5, 7, 10]],
    [0.7, [7, 11, 17]],
    [0.9, [8, 23, 45]],
  ])("with rho %d and a V/C of 20, 100 and 1000 it is %j", (rho, expected) => {
    expect([20, 100, 1000].map((valueCost) => firstRejectedRound({ rho, gap: 1, valueCost }))).toEqual(expected);
  });

  test("it is never below 1, and is the first round that does not pay", () => {
    fc.assert(
      fc.property(economics, ({ rho, gap, valueCost }) => {
        const gain = (round) => valueCost * gap * (1 - rho) * rho ** (round - 1);
        const n = firstRejectedRound({ rho, gap, valueCost });
        expect(n).toBeGreaterThanOrEqual(1);
        expect(gain(n)).toBeLessThan(1.000001);
        if (n > 1) expect(gain(n - 1)).toBeGreaterThan(1);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("a round that only breaks even is not run", () => {
    expect(firstRejectedRound({ rho: 0.5, gap: 1, valueCost: 2 })).toBe(1);
    expect(firstRejectedRound({ rho: 0.2, gap: 1, valueCost: 156.25 })).toBe(4);
  });
});

describe("the stop rule", () => {
  const rule = { cap: 5, target: 0.85, stagnation: { gain: 0.05, rounds: 2 } };

  test.each([
    [undefined, { scores: [0.5] }],
    [undefined, { scores: [0.5, 0.51] }],
    [undefined, { scores: [0.5, 0.55, 0.6] }],
    ["target", { scores: [0.5, 0.85], outOfTokens: true }],
    ["cap", { scores: [0, 0.1, 0.2, 0.3, 0.4, 0.5] }],
    ["stagnation", { scores: [0.5, 0.51, 0.52] }],
    ["consensus", { scores: [0.5], agreed: true }],
    ["deferred", { scores: [0.5], deferred: true, agreed: true }],
    ["interrupted", { scores: [0.9], interrupted: true }],
    ["tokens", { scores: [0.5], outOfTokens: true }],
    ["time", { scores: [0.5], outOfTime: true }],
  ])("it gives %s for %j", (reason, progress) => {
    expect(whyStop(rule, progress)).toBe(reason);
  });

  test("recovering from a regression is no gain", () => {
    expect(whyStop(rule, { scores: [0.6, 0.1, 0.6] })).toBe("stagnation");
  });

  test("round n* is not run", () => {
    const bounded = { cap: 99, economics: { rho: 0.3, gap: 1, valueCost: 20 } };
    expect(whyStop(bounded, { scores: [0, 1, 2] })).toBeUndefined();
    expect(whyStop(bounded, { scores: [0, 1, 2, 3] })).toBe("cap");
  });
});
