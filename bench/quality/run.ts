// Runs the panel on pull requests of AACR-Bench with the models that the environment names, and scores it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import pLimit from "p-limit";
import { messageOf } from "../../src/core/errors.js";
import { tokensOf } from "../../src/core/usage.js";
import { openBudget, type Deps } from "../../src/engine/deps.js";
import { modelsFrom } from "../../src/models/index.js";
import { openPull, review, verifyLabels } from "./arms.js";
import { isDefect, readPulls } from "./dataset.js";
import { share, sum } from "./figures.js";
import { match } from "./match.js";

const program = new Command("npx tsx bench/quality/run.ts")
  .argument("<aacr-bench>", "a copy of alibaba/aacr-bench")
  .argument("<clones>", "a folder with each repository as <owner>/<name>, pull-request heads included")
  .argument("<pulls...>", "such as gofr-dev/gofr#1325")
  .option("--details <file>", "write every comment, match, miss and ruling as JSON")
  .parse();
const [dataset, clones, names] = program.processedArgs as [string, string, string[]];
const { details } = program.opts<{ details?: string }>();

const deps: Deps = { models: modelsFrom(process.env), env: process.env, now: Date.now, progress: () => {} };
const pulls = readPulls(dataset);

async function measure(name: string) {
  const pull = pulls.find((pull) => pull.name === name);
  const [judge] = deps.models.available;
  if (!pull) throw new Error("AACR-Bench has no such pull request.");
  if (!judge) throw new Error("No model key is set.");
  const branch = await openPull(join(clones, pull.repository), pull, deps);
  const [{ arms, record }, wrong] = await Promise.all([
    review(branch, deps),
    verifyLabels(branch, deps, pull.wrong.filter(isDefect)),
  ]);
  const comments = arms.flatMap((arm) => arm.comments);
  const labelsOf = await match(comments, pull.right, judge, openBudget(branch, deps));
  const defects = pull.right.filter(isDefect);
  const scored = arms.map((arm) => {
    const found = new Set(arm.comments.flatMap(labelsOf));
    return {
      ...arm,
      comments: arm.comments.map((comment) => ({ ...comment, matches: labelsOf(comment).map(({ note }) => note) })),
      found: found.size,
      missed: defects.filter((label) => !found.has(label)),
    };
  });
  return { name, labels: pull.right.length, defects: defects.length, arms: scored, record, wrong };
}

const results = await pLimit(6).map(names, (name) =>
  measure(name).catch((error: unknown) => program.error(`${name}: ${messageOf(error)}`, { exitCode: 2 })),
);
if (details) writeFileSync(details, JSON.stringify(results, undefined, 2));

const defects = sum(results, (result) => result.defects);
const labels = sum(results, (result) => result.labels);
const allArms = results.flatMap((result) => result.arms);

function row(name: string) {
  const arms = allArms.filter((arm) => arm.name === name);
  const comments = arms.flatMap((arm) => arm.comments);
  return {
    precision: share(comments.filter(({ matches }) => matches.length > 0).length, comments.length),
    "recall, defects": share(defects - sum(arms, (arm) => arm.missed.length), defects),
    "recall, all labels": share(
      sum(arms, (arm) => arm.found),
      labels,
    ),
    "comments each": Number((comments.length / results.length).toFixed(1)),
    "tokens each": Math.round(sum(arms, (arm) => tokensOf(arm.usage)) / results.length),
  };
}

console.log(`Seats: ${[...new Set(results.flatMap(({ record }) => record.seats))].join(", ")}`);
console.table(Object.fromEntries(allArms.map(({ name }) => [name, row(name)])));
const wrong = results.flatMap((result) => result.wrong);
const rejected = wrong.filter(({ state }) => state === "rejected").length;
const unruled = wrong.filter(({ ruling }) => !ruling).length;
console.log(`Known-wrong defect comments that Verify rejects: ${share(rejected, wrong.length)}; no ruling: ${unruled}`);
for (const { name, record } of results) for (const note of record.notes) console.log(`${name}: ${note}`);
