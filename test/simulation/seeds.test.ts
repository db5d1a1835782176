import { simulate } from "./index.js";

const batch = 20;
const seeds = Number(process.env.CONVERGE_SEEDS ?? 40);
const batches = Array.from({ length: Math.ceil(seeds / batch) }, (_, index) => [
  index * batch + 1,
  (index + 1) * batch,
]);

// `npx tsx bench/simulate.ts <seed>` prints the trace of a seed that fails.
test.each(batches)("seeds %i to %i break no rule", async (first, last) => {
  const results = [];
  for (let seed = first; seed <= last; seed++) results.push(await simulate(seed));
  expect(results.flatMap(({ problems }) => problems)).toEqual([]);
  expect(results.filter(({ counts }) => counts.greens > 0)).toHaveLength(batch);
});

test("a seed plays the same way every time", async () => {
  const setup = { topics: ["sharedHead", "defects", "secrets"], failures: 0.04, badAnswers: 0.04, modelFailures: 0.1 };
  const { trace } = await simulate(1, setup);
  expect((await simulate(1, setup)).trace).toEqual(trace);
});
