// The simulation of the test suite: `npx tsx bench/simulate.ts <first> <last>`, or `<seed>` alone for its trace.
import { simulate } from "../test/simulation/index.js";

const [first = 1, last = process.argv[2] ? first : 5000] = process.argv.slice(2).map(Number);
const totals = { failed: 0, greens: 0, corrected: 0, leftToSweep: 0 };
const began = performance.now();
for (let seed = first; seed <= last; seed++) {
  const { problems, counts, trace } = await simulate(seed);
  for (const line of first === last ? [...trace, ...problems] : problems) console.log(line);
  for (const key of Object.keys(counts)) totals[key] += counts[key];
  totals.failed += Number(problems.length > 0);
}
const { failed, greens, corrected, leftToSweep } = totals;
console.log(
  `${last - first + 1} seeds in ${Math.round((performance.now() - began) / 1000)} s, ${failed} with a problem`,
);
console.log(`${greens} green statuses checked`);
console.log(`Outdated greens from runs with no group in common: ${corrected} corrected before the run ended,`);
console.log(`and ${leftToSweep} left to the next run by a crash or by GitHub's failure`);
process.exitCode = Number(failed > 0);
