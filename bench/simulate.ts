// The simulation of the test suite, over any seeds: npx tsx bench/simulate.ts <first> <last>
import { simulate } from "../test/scenarios/simulation.js";

const [first = 1, last = 5000] = process.argv.slice(2).map(Number);
let [failed, greens] = [0, 0];
for (let seed = first; seed <= last; seed++) {
  const result = await simulate(seed);
  for (const problem of result.problems) console.log(problem);
  failed += Number(result.problems.length > 0);
  greens += result.greens;
}
console.log(`${last - first + 1} seeds, ${failed} with a problem, ${greens} green statuses checked`);
process.exitCode = Number(failed > 0);
