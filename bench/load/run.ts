// Loads the built App, with a local GitHub that answers in 100 ms. Exits with 1 if a target is missed.
//   npm run build && npx tsx bench/load/run.ts [bursts] [workers] [ci] [huge]
import { bursts } from "./bursts.js";
import { ci } from "./ci.js";
import { huge } from "./huge.js";
import { workers } from "./workers.js";

const benches = { bursts, workers, ci, huge };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benches);
if (!names.every((name) => name in benches)) {
  console.error(`Choose from: ${Object.keys(benches).join(", ")}.`);
  process.exit(2);
}
setTimeout(() => {
  console.error("Gave up after 20 minutes.");
  process.exit(1);
}, 20 * 60_000);

let missed = false;
for (const name of names) {
  console.log(`\n${name}`);
  await benches[name]((what, figure, met) => {
    console.log(`  ${met ? "met   " : "MISSED"}  ${what}: ${figure}`);
    missed ||= !met;
  });
}
process.exit(missed ? 1 : 0);
