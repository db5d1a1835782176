import { configProblem } from "../../src/config/parse.js";
import { Config } from "../../src/config/schema.js";
import { readChange } from "../../src/git/change.js";
import { gitReader } from "../../src/git/reader.js";
import { checkTest } from "../../src/proof/check.js";
import { withLinesOf } from "../../src/proof/disguise.js";
import { proverOf } from "../../src/proof/prover.js";
import { rerunProof } from "../../src/proof/rerun.js";
import { whyNoProof } from "../../src/proof/rules.js";
import { testCommand } from "../../src/proof/run.js";
import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { edit, good, offByOne } from "../repair/project.js";
import { makeRepo } from "../support/repo.js";
import { afterTest } from "../support/scratch.js";
import { path, project, sandboxEnv, showsIt, testFile, written } from "./project.js";

/** A real repository with this change on it, and a real runner. */
async function changed(files, config = {}) {
  const repo = makeRepo(project());
  const [base, head] = [repo.git("rev-parse", "HEAD"), repo.commit(files)];
  const checkOut = async () => sandboxOf(repo.dir, head, { ...process.env, ...sandboxEnv });
  const prover = proverOf(Config.parse({ commands: { testFile, ...config } }), checkOut, Date.now);
  afterTest(() => prover.dispose());
  const [change, reader] = [await readChange(repo.dir, base, head), gitReader(repo.dir, head)];
  const check = (trial, line = 3) =>
    checkTest({ prover, change, reader, scrub: async (text) => text }, { path, line }, trial);
  return { check, prover, base, head };
}

const source = 'const source = require("fs")["read" + "FileSync"](["src", "cart"].join("/") + ".js", "utf8");';

test("a test that fails on the head and passes on the base proves a regression", async () => {
  const { check } = await changed({ [path]: offByOne });
  const { proof } = await check(showsIt);
  expect(proof).toEqual({ kind: "regression", path: showsIt.path, test: showsIt.test, output: expect.any(String) });
  expect(proof.output).toMatch(/^AssertionError.*2 == 3/);
});

test("the base has the files that the change deletes or moves, and not those that it adds", async () => {
  const { check } = await changed({ [path]: 'module.exports = require("./sum.js");\n', "src/sum.js": offByOne });
  expect((await check(showsIt)).proof.kind).toBe("regression");
});

test.each([
  ["passes", "assert.equal(cart.count([1]), 1);", "passes on the code under review"],
  ["asserts false", "cart.total([1, 2]); assert.ok(false);", "fails before the change too"],
  ["tests a copy of the code", `${offByOne}assert.equal(exports.total([1, 2]), 3);`, "fails before the change too"],
  ["cannot import", 'require("../src/basket.js");', "did not load"],
  ["imports what the change deletes", 'require("./cart.test.js");', "did not load"],
  ["never ends", "if (cart.total([1]) === 0) for (;;);", "did not finish"],
  ["tosses a coin", "assert.ok(Math.random() < 0.5);", "depends on chance"],
  ["reads the source", 'assert.match(require("fs").readFileSync("src/cart.js", "utf8"), /i = 0/);', "as text"],
  ["prints a function", "assert.match(cart.total.toString(), /i = 0/);", "as text"],
  ["hides that it prints a function", "assert.ok(!/i = 1/.test(cart.total));", "before the change too"],
  ["hides that it looks for the old line", `${source} assert.match(source, /i = 0/);`, "the source's comments"],
  ["hides that it looks for the new line", `${source} assert.doesNotMatch(source, /i = 1/);`, "before the change too"],
  ["hides that it compares the text", `${source} assert.notEqual(source, ${JSON.stringify(offByOne)});`, "comments"],
])("a test that %s proves nothing", async (_, body, why) => {
  const { check } = await changed({ [path]: offByOne, "test/cart.test.js": null }, { timeoutSeconds: 2 });
  expect(await check(written(body))).toMatchObject({ why: expect.stringContaining(why) });
});

test("a test that looks at which commit it is on proves nothing", async () => {
  const { check, head } = await changed({ [path]: offByOne });
  const look = 'require("child_process").spawnSync("git", ["rev-parse", "HEAD"]).stdout';
  expect(await check(written(`assert.notEqual(String(${look}).trim(), "${head}");`))).not.toHaveProperty("proof");
});

test("a result that does not repeat proves nothing", async () => {
  const { prover, check } = await changed({ [path]: offByOne });
  const outcomes = ["failed", "passed", "passed"];
  prover.run = async () => ({ outcome: outcomes.shift(), output: "" });
  expect(await check(showsIt)).toMatchObject({ why: expect.stringContaining("from run to run") });
});

test.each(["../test/a.test.js", "src/cart2.js", ".git/test/a.test.js", "test/cart.test.js"])(
  "a test may not be written to %s",
  async (path) => {
    const { check } = await changed({ "src/cart.js": offByOne });
    expect(await check({ ...showsIt, path })).toMatchObject({ why: expect.stringMatching(/path|exists/) });
  },
);

test.each(["test/large.test.js", "test/cart.test.js/a.test.js"])(
  "a test may not take the place of %s",
  async (path) => {
    const { check } = await changed({ "src/cart.js": offByOne, "test/large.test.js/a.js": "\n" });
    expect(await check({ ...showsIt, path })).toMatchObject({ why: expect.stringMatching(/exists|not a folder/) });
  },
);

test("a test's name is one word to the shell", async () => {
  const { check } = await changed({ [path]: offByOne });
  expect(await check({ ...showsIt, path: "test/it's $(exit 1); a.test.js" })).toHaveProperty("proof");
});

describe("on new code", () => {
  const added = { [path]: `${good}exports.mean = (prices) => exports.total(prices) / prices.length - 1;\n` };
  const repair = edit("length - 1", "length");
  const mean = "assert.equal(cart.mean([2, 4]), 3);";

  test("a failed assertion that a repair makes pass reproduces it", async () => {
    const { check } = await changed(added);
    expect((await check(written(mean, { repair }), 8)).proof.kind).toBe("reproduced");
  });

  test.each([
    ["asserts false", "cart.mean([2]); assert.ok(false);", repair, "with the repair too"],
    ["tests a copy", "assert.equal(6 / 2 - 1, 3);", repair, "with the repair too"],
    ["fails before its assertion", "cart.median([1]);", repair, "at an assertion"],
    ["has no repair", mean, null, "takes a repair"],
    ["is repaired in a test", mean, edit("test", "it", "test/cart.test.js"), "not to the project's source"],
  ])("a test that %s proves nothing", async (_, body, repair, why) => {
    const { check } = await changed(added);
    expect(await check(written(body, { repair }), 8)).toMatchObject({ why: expect.stringContaining(why) });
  });
});

const proof = { ...showsIt, output: "AssertionError: 2 == 3" };
const config = Config.parse({ commands: { testFile: "sh bin/one.sh {file}" } });

test.each([
  ["passes", "fixed", good.replace("let sum", "var sum")],
  ["fails as before", "open", offByOne.replace("let sum", "var sum")],
  ["no longer fits the code", "unsettled", offByOne.replace("exports.total", "exports.sum")],
  ["is not run", "unsettled", 'console.log("No test files found, exiting with code 0");\nprocess.exit(0);\n'],
])("a proof that %s on a later head gives %s", async (_, state, text) => {
  const { prover } = await changed({ [path]: text });
  expect(await rerunProof({ proof }, { files: [], config }, () => prover.run(proof))).toMatchObject({ state });
});

describe("a proof that passes", () => {
  const passes = async () => ({ outcome: "passed", output: "" });
  const helped = { ...proof, test: `require("./helper.js");\n${proof.test}` };

  test.each([
    ["vite.config.ts", "unsettled"],
    ["__mocks__/fs.js", "unsettled"],
    ["bin/one.sh", "unsettled"],
    ["test/helper.js", "unsettled"],
    ["test/cart.test.js", "fixed"],
    [proof.path, "fixed"],
  ])("after a change to %s gives %s", async (path, state) => {
    const files = [{ path, status: "modified", hunks: [] }];
    expect(await rerunProof({ proof: helped }, { files, config }, passes)).toMatchObject({ state });
  });

  test("does not close a finding that was reported in other places too", async () => {
    const duplicates = [{ path: "src/order.js", line: 1, title: "An order is too cheap" }];
    expect(await rerunProof({ proof, duplicates }, { files: [], config }, passes)).toMatchObject({
      state: "unsettled",
    });
  });
});

test.each([
  ["`${cart.total}`", true],
  ["'' + cart.total", true],
  ['cart.total + ""', true],
  ["String(cart.total)", true],
  ["util.inspect(cart.total)", true],
  ["`${cart.total([1])}`", false],
  ["'' + cart.total([1])", false],
  ["String(cart.LIMIT)", false],
])("whether %s reads the source is %s", (text, expected) => {
  expect(!!whyNoProof(written(`assert.ok(${text});`), [])).toBe(expected);
});

test.each([
  ["a.js", "f(`\n1\n`);\n"],
  ["a.js", "f(<p>\n1\n</p>);\n"],
  ["a.py", "a = \\\n1\n"],
  ["a.py", 'a = """\n1\n"""\n'],
])("no comment is put where it would alter %s: %j", (path, text) => {
  const disguised = withLinesOf(path, text, text.replace("1", "2"), path === "a.py" ? "#" : "//");
  expect([disguised.startsWith(text), disguised.includes("| 2 |")]).toEqual([true, true]);
});

test.each(["{file}", "${file}", "{{file}}", '"${{ file }}"'])("%s stands for the test's path", (word) => {
  expect(testCommand(Config.parse({ commands: { testFile: `run ${word}` } }), "a b")).toBe("run 'a b'");
});

test.each(["{file}", "{file} -v"])("an unquoted %s gets a hint", (value) => {
  expect(configProblem(`commands:\n  testFile: ${value}\n`)).toContain("Put quotes around");
});
