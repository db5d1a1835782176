// Times the sandbox on a real clone with its dependencies installed:
//   npx tsx bench/proof.ts <clone> "<command that runs one test file>"
import { execFileSync } from "node:child_process";
import { probe } from "../src/sandbox/probe.js";
import { sandboxOf } from "../src/sandbox/sandbox.js";
import { pathWithSandbox } from "../test/tools.js";
import { median, round } from "./measure.js";

const [dir, command] = process.argv.slice(2);
if (!dir || !command) throw new Error('Usage: npx tsx bench/proof.ts <clone> "<command that runs one test file>"');
const head = execFileSync("git", ["-C", dir, "rev-parse", "HEAD"], { encoding: "utf8" }).trim();
const env = { ...process.env, PATH: pathWithSandbox(), CONVERGE_ALLOW_UNCONFINED: "true" };
const overlay = new Map([["converge-bench/added.txt", "An overlay adds the test.\n"]]);

async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

async function medianOfThree(work) {
  return median([await seconds(work), await seconds(work), await seconds(work)]);
}

async function timesOf(method, confiner) {
  const sandbox = sandboxOf(dir, head, env, { findConfiner: async () => confiner });
  const run = (line) => async () => {
    const [{ passed, ending, output }] = await sandbox[method]([line], 600, overlay);
    if (!passed) throw new Error(`${line} ${ending}\n${output}`);
  };
  const first = await seconds(run("true"));
  const reset = await medianOfThree(run("true"));
  const test = await medianOfThree(run(command));
  const remove = await seconds(() => sandbox.dispose());
  const prepare = Math.max(0, first - reset);
  const times = { prepare, reset, "reset and test": test, remove, "six runs": prepare + 6 * test + remove };
  return Object.fromEntries(Object.entries(times).map(([name, time]) => [name, round(time)]));
}

const found = await probe(env);
const rows = {};
if (found.kind !== "none") rows[found.kind] = await timesOf("runConfined", found);
if (found.hasOverlay) rows["bubblewrap, no overlay"] = await timesOf("runConfined", { ...found, hasOverlay: false });
rows["no sandbox"] = await timesOf("runConfined", { kind: "none", cause: "missing", why: "" });
rows["your own commands"] = await timesOf("run", found);
console.table(rows);
