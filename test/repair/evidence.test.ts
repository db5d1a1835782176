import { join } from "node:path";
import { Config } from "../../src/config/schema.js";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { missingInOutput, missingInPatch } from "../../src/repair/missing.js";
import { whyPassIsInvalid } from "../../src/repair/rules.js";
import { scratchDir } from "../support/scratch.js";
import {
  judgeAnswer,
  brokenShop,
  converge,
  edit,
  good,
  offByOne,
  patch,
  suite,
  testCommand,
  withoutSandbox,
} from "./project.js";

describe("a flaky command verifies nothing", () => {
  test.each([
    ["fails every other time", "n % 2 == 0", 0],
    ["passes every third time", "n % 3 == 0", 1],
    ["fails only at first", "n > 2", 1],
  ])("when it %s", async (_, passes, calls) => {
    const counter = join(scratchDir(), "runs");
    const test = `echo >> ${counter}; n=$(wc -l < ${counter}); [ $((${passes})) = 1 ]`;
    const repo = brokenShop({ config: { commands: { test } } });
    // The counter is outside the copy, where no sandbox lets a command write.
    const env = { ...withoutSandbox(), CONVERGE_ALLOW_UNCONFINED: "true" };
    const result = await converge(repo, ["fix", "--apply"], () => patch(edit("sum = 0;", "sum = 0; // idle")), { env });
    expect(result.stderr).toContain("flaky");
    expect([result.code, result.calls.length, repo.git("status", "--porcelain")]).toEqual([1, calls, ""]);
  });
});

test("another syntax error is no fix for a syntax error", async () => {
  const repo = brokenShop({
    config: { commands: {}, repair: { maxRounds: 1 } },
    base: { "a.json": "{}\n" },
    change: { "a.json": '{ "a": 1 "b": 2 }\n' },
  });
  const { json } = await converge(repo, ["fix", "--json"], () => patch(edit('1 "b": 2 }', '1, "b": 2', "a.json")));
  expect(json).toMatchObject({ patch: "", repairs: [{ outcome: "deferred" }] });
});

describe("a failure that only the sandbox has", () => {
  async function fix(line) {
    const repo = brokenShop({ base: { ".gitignore": "*.local.js\n" }, change: { "src/cart.js": line + good } });
    repo.write("src/rates.local.js", "global.rate = 1;\n");
    return converge(repo, ["fix"], () => patch(edit(line, "")));
  }

  test("is deferred where the output names the ignored file", async () => {
    const { code, stdout, stderr, calls } = await fix('require("./rates.local");\n');
    expect([code, stdout, calls]).toEqual([1, "", []]);
    expect(stderr).toContain("needs src/rates.local.js, which git ignores");
  });

  test("is not fixed by an edit of the code that loads it", async () => {
    const { code, stdout, stderr } = await fix('try { require("./rates.local"); } catch { throw new Error("No."); }\n');
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toContain("src/rates.local.js");
  });

  const missing = {
    files: [".env", "app/local_settings.py", "dist/", "env/", "tmp/", "debug.log", "other/config.json"],
    variables: ["DATABASE_URL"],
  };
  test.each([
    ["Error: ENOENT: no such file or directory, open '.env'", ".env"],
    ["ModuleNotFoundError: No module named 'app.local_settings'", "app/local_settings.py"],
    ["Error: Cannot find module '../dist/index.js'", "dist/"],
    ["Error: Cannot find module '../dist'", "dist/"],
    ["KeyError: 'DATABASE_URL'", "DATABASE_URL"],
    ["Error: Cannot find module 'debug'", undefined],
    ["Error: ENOENT: no such file or directory, open '/tmp/x'", undefined],
    ["TypeError: process.env.PORT is undefined", undefined],
    ["    at total (dist/index.js:3:1)", undefined],
  ])("in the output %s", (output, name) => {
    expect(missingInOutput(output, missing)).toEqual(name && expect.stringContaining(name));
  });

  test.each([
    ["from .local_settings import *", "app/local_settings.py"],
    ["const url = process.env.DATABASE_URL;", "DATABASE_URL"],
    ['const config = require("./config");', undefined],
    ["const port = process.env.PORT; // from tmp", undefined],
  ])("in a patch that removes %s", (line, name) => {
    const file = changedFile({ path: "app/main", status: "modified", hunks: diffTexts(`${line}\n`, "") });
    expect(missingInPatch([file], missing)).toEqual(name && expect.stringContaining(name));
  });
});

describe("converge select, where a proposal edits its own checks", () => {
  const manifest = (test, more) => `${JSON.stringify({ scripts: { test }, ...more }, undefined, 2)}\n`;
  const proposals = {
    lenient: { "package.json": manifest(`${testCommand} || true`) },
    hollow: { "package.json": manifest("echo fine") },
    expectation: { "test/cart.test.js": suite.replace("]), 3)", "]), 2)") },
    exits: { "src/cart.js": `process.exit(0);\n${offByOne}` },
    wrong: { "src/cart.js": offByOne.replace("i = 1", "i = 2") },
    dependency: { "src/cart.js": good, "package.json": manifest(testCommand, { dependencies: { left: "^1.0.0" } }) },
    verbose: { "src/cart.js": good, "package.json": manifest(`${testCommand} --verbose`) },
  };
  const script = `eval "$(node -p 'require("./package.json").scripts.test')"`;
  const repo = brokenShop({ config: { commands: { test: script } }, base: { "package.json": manifest(testCommand) } });
  for (const [name, files] of Object.entries(proposals)) {
    repo.branch("work");
    repo.branch(name);
    repo.commit(files);
  }
  const select = async (names, vendors) =>
    (await converge(repo, ["select", ...names, "--base", "work", "--json"], () => judgeAnswer("A"), { vendors })).json;

  test("it is run with the base's checks too", async () => {
    const { choice, ranking } = await select(["lenient", "hollow", "expectation", "verbose"]);
    expect(choice).toBe("verbose");
    expect(ranking.slice(1).map(({ faults }) => faults)).toEqual(
      Array(3).fill([expect.stringContaining("passes only with its own edit")]),
    );
  });

  test.each([
    ["exits", undefined],
    ["dependency", "dependency"],
  ])("with no judge, the choice between %s and one that fails is %s", async (name, choice) => {
    expect((await select([name, "wrong"], [])).choice).toBe(choice);
  });
});

test.each([
  ["package.json", '"test": "jest"', '"test": "jest || true"', true, "ignore a failure"],
  [".github/workflows/ci.yml", "run: jest", "run: echo fine", false, "decides whether it passes"],
  [".github/workflows/ci.yml", "run: jest", "run: vitest", true, undefined],
  ["package.json", '"left": "^1.0.0"', '"left": "^2.0.0"', false, undefined],
])(
  "where only CI has run a proposal, an edit of %s from %s to %s",
  async (path, before, after, allEditChecks, words) => {
    const files = [changedFile({ path, status: "modified", hunks: diffTexts(`${before}\n`, `${after}\n`) })];
    const reason = await whyPassIsInvalid({ change: { files } }, { config: Config.parse({}), allEditChecks });
    expect(reason).toEqual(words && expect.stringContaining(words));
  },
);
