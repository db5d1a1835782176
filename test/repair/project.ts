import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { startModels } from "../support/models.js";
import { makeRepo } from "../support/repo.js";
import { runCli } from "../support/run.js";
import { scratchDir } from "../support/scratch.js";

export const good = `exports.total = (prices) => {
  let sum = 0;
  for (let i = 0; i < prices.length; i++) sum += prices[i];
  return sum;
};
exports.count = (items) => items.length;
exports.empty = () => [];
`;
export const offByOne = good.replace("i = 0", "i = 1");

export const suite = `const assert = require("node:assert");
const { test } = require("node:test");
const cart = require("../src/cart.js");

test("total", () => {
  assert.equal(cart.total([1, 2]), 3);
});
test("count", () => {
  assert.equal(cart.count([1, 2]), 2);
});
test("empty", () => {
  assert.deepEqual(cart.empty(), []);
});
`;

export const testCommand = "node --test-reporter=tap test/cart.test.js";

/** JSON is YAML. */
export const configFile = (config) => ({ ".github/converge.yml": JSON.stringify(config) });

export const shop = (config = {}) => ({
  "package.json": '{ "name": "shop" }\n',
  "src/cart.js": good,
  "test/cart.test.js": suite,
  ...configFile({ commands: { test: testCommand }, ...config }),
});

/** A real project whose branch `work` breaks a real test. */
export function brokenShop({ config = {}, base = {}, change = { "src/cart.js": offByOne } } = {}) {
  const repo = makeRepo({ ...shop(config), ...base });
  repo.branch("work");
  repo.commit(change);
  return repo;
}

export const edit = (search, replace, path = "src/cart.js") => ({ path, search, replace });
export const patch = (...edits) => ({ summary: "The loop skipped the first price.", edits, need: [] });
export const rightFix = patch(edit("i = 1", "i = 0"));
export const ruling = (verdict) => ({ reason: `The code shows that it ${verdict}.`, verdict, need: [] });

export const judgeAnswer = (choice, more = {}) => ({
  reviews: [],
  comparison: "One is plainer.",
  choice,
  synthesis: null,
  rejections: [],
  need: [],
  ...more,
});

/** "fix", "verify" or "compare", by the answer that the call asks for; undefined for a call that is not repair's. */
export function stepOf({ schema }) {
  const { edits, verdict, rejections } = schema?.properties ?? {};
  return (edits && "fix") ?? (rejections && "compare") ?? (verdict?.enum?.includes("fixes") ? "verify" : undefined);
}

/** Answers in order, and with the last one from then on. */
export const inOrder =
  (...answers) =>
  () =>
    answers.length > 1 ? answers.shift() : answers[0];

/** SELECT's candidates are asked for at once, so they are told apart by their approach. */
export const byApproach =
  (...answers) =>
  (call) =>
    answers[
      ["most direct fix", "Trace the failure back", "this code base handles", "List the inputs"].findIndex((words) =>
        call.text.includes(words),
      )
    ];

export const threeBrands = ["anthropic", "openai", "gemini"];

/** Runs the built CLI against scripted models. */
export async function converge(repo, args, answer, { vendors = threeBrands, env } = {}) {
  const models = await startModels(answer);
  const result = await runCli(["-C", repo.dir, ...args], { env: { ...models.env(...vendors), ...env } });
  await models.close();
  expect(models.violations).toEqual([]);
  return {
    ...result,
    calls: models.calls,
    json: args.includes("--json") && result.stdout ? JSON.parse(result.stdout) : undefined,
  };
}

/** The environment of a machine whose sandbox does not start. */
export function withoutSandbox() {
  const folder = scratchDir();
  writeFileSync(join(folder, "bwrap"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  return { PATH: folder + delimiter + process.env.PATH, CONVERGE_ALLOW_UNCONFINED: "" };
}

/** Every path under a folder, `.git` included but for Converge's own notes, with a hash of each file. */
export const everythingIn = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => !join(entry.parentPath, entry.name).includes("/.git/converge"))
    .map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return `${path} ${entry.isFile() ? createHash("sha1").update(readFileSync(path)).digest("hex") : ""}`;
    })
    .sort();

export const token = "ghp_" + "Zq7Rk2Lm9Xv4Tb8Nc3Wd6Hy1Fs5Gj0Pa7UeB";
