import { simulate } from "./simulation.js";

const batches = Array.from({ length: 10 }, (_, index) => [index * 20 + 1, index * 20 + 20]);

test.each(batches)("seeds %i to %i are never wrongly green, and settle", async (first, last) => {
  const results = [];
  for (let seed = first; seed <= last; seed++) results.push(await simulate(seed));
  expect(results.flatMap(({ problems }) => problems)).toEqual([]);
  expect(results.filter(({ greens }) => greens > 0).length).toBeGreaterThan(0);
});
