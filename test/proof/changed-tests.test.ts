import { defaultConfig } from "../../src/config/schema.js";
import { readChange } from "../../src/git/change.js";
import { gitReader } from "../../src/git/reader.js";
import { withoutComments } from "../../src/oracles/languages.js";
import { adviceOnTests } from "../../src/proof/changed-tests.js";
import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { testedChange } from "../../src/triage/changed-tests.js";
import { makeRepo } from "../support/repo.js";

// The tests under trial are shell scripts, which start much faster than a test runner.
const old = 'test -n "old"\ntest 1 = 1\ntest 2 = 2\n';
const base = { "limit.sh": "# The limit.\nlimit=1\n", "gone.sh": "gone=1\n", "test/old.test.sh": old };
const source = { "limit.sh": "# The limit.\nlimit=2\n" };
const weak = ". ./limit.sh\n[ $limit -gt 0 ]\n";
const strong = ". ./limit.sh\n[ $limit = 2 ]\n";
const many = (count, text) => Object.fromEntries([...Array(count).keys()].map((n) => [`test/${n}.test.sh`, text]));

async function check(files, commands = {}, proofPaths = []) {
  const repo = makeRepo(base);
  const head = repo.commit(files);
  const config = { ...defaultConfig, commands: { ...defaultConfig.commands, testFile: "sh {file}", ...commands } };
  const tested = testedChange((await readChange(repo.dir, repo.git("rev-parse", "HEAD~"), head)).files, config);
  const sandbox = sandboxOf(repo.dir, head, process.env);
  let runs = 0;
  const open = async () => ({ run: (...args) => (runs++, sandbox.run(...args)) });
  const advice = tested ? await adviceOnTests(tested, gitReader(repo.dir, head), config, open, proofPaths) : [];
  await sandbox.dispose();
  return { advice, runs };
}

test("tests that pass on both sides get one piece of advice, and helpers and fixtures are not run", async () => {
  const { advice, runs } = await check({
    ...source,
    "test/a.test.sh": `\n. test/helper.sh\n${weak}`,
    "test/b.test.sh": weak,
    "test/helper.sh": "helped=1\n",
    "test/fixtures/bad.test.sh": "exit 1\n",
    "test/data.json": "{}\n",
  });
  expect(advice).toMatchObject([{ path: "test/a.test.sh", line: 2, blocking: false, severity: "low" }]);
  expect(advice[0].detail).toContain("`test/a.test.sh`, `test/b.test.sh` still pass");
  expect(runs).toBe(4);
});

test.each(["test/it's $(exit 1) `a` b.test.sh", "-x.test.sh"])("%s reaches the runner as it is", async (path) => {
  expect((await check({ ...source, [path]: weak })).advice).toMatchObject([{ path }]);
});

test.each([
  ["the first of many notices", { ...source, ...many(5, strong) }, 1],
  ["only the second notices", { ...source, "test/a.test.sh": weak, "test/b.test.sh": strong }, 2],
  ["the code is new", { "new.sh": "new=1\n", "test/a.test.sh": ". ./new.sh\n" }, 1],
  ["it notices that a file is gone", { "gone.sh": null, "test/a.test.sh": "[ ! -e gone.sh ]\n" }, 1],
  ["it notices a setting", { ...source, "limits.json": "{}\n", "test/a.test.sh": "[ -e limits.json ]\n" }, 1],
  ["it fails on the head", { ...source, "test/a.test.sh": ". ./limit.sh\n[ $limit = 1 ]\n" }, 2],
  ["only a comment in the source changed", { "limit.sh": "# A limit.\n\nlimit=1\n", "test/a.test.sh": weak }, 0],
  ["only a comment in the test changed", { ...source, "test/old.test.sh": `#Old.\n${old}` }, 0],
  ["no source changed", { "README.md": "Hello.\n", "test/a.test.sh": weak }, 0],
  ["no code changed", { "site.css": "a { color: red }\n", "test/a.test.sh": weak }, 0],
  ["the test was deleted", { ...source, "test/old.test.sh": null }, 0],
  ["the test was renamed", { ...source, "test/old.test.sh": null, "test/new.test.sh": old }, 0],
  ["a test moved to another file", { ...source, "test/old.test.sh": "", "test/new.test.sh": "test 1 = 1\n" }, 0],
  ["only a helper changed", { ...source, "test/helper.sh": "helped=1\n" }, 0],
  ["Rust source has new tests of its own", { "src/a.rs": "#[test]\nfn a() {}\n", "test/a.test.sh": weak }, 0],
  ["there are too many files", { ...source, ...many(21, weak) }, 0],
])("there is no advice where %s", async (_, files, runs) => {
  expect(await check(files)).toEqual({ advice: [], runs });
});

test("the test of a changed snapshot is run too", async () => {
  const files = { ...source, "test/a.test.sh": weak, "test/__snapshots__/old.test.sh.snap": "2\n" };
  expect((await check(files)).advice[0].detail).toContain("`test/old.test.sh`");
});

test("a test that runs out of time gives no advice", async () => {
  const files = { ...source, "test/a.test.sh": "sleep 60\n" };
  expect(await check(files, { timeoutSeconds: 1 })).toEqual({ advice: [], runs: 1 });
});

test.each([
  ["ok  example.com/a 0.002s [no tests to run]", 0],
  ["===== 2 skipped in 0.01s =====", 0],
  ["      Tests  3 skipped (3)", 0],
  ["# pass 0", 0],
  ["  0 passing (1ms)", 0],
  ["Tests:       1 skipped, 10 passed, 11 total", 1],
  ["  10 passing (1ms)", 1],
])("a runner that ends with %j gives %i advice", async (output, count) => {
  expect((await check({ ...source, "test/a.test.sh": `echo '${output}'\n` })).advice).toHaveLength(count);
});

test.each([
  ["a.ts", 'f("// kept"); // gone\n/* gone\n*/g(/a/)', 'f("// kept"); \ng(/a/)'],
  ["a.py", 'def f():\n    """Gone."""\n    x = """\n# kept\n"""  # gone\n', 'def f():\n\n    x = """\n# kept\n"""  \n'],
])("comments are dropped from %s, and strings are kept", (path, text, bare) => {
  expect(withoutComments(path, text)).toBe(bare);
});

test("the advice is never about a finding's own test", async () => {
  const [own, other] = ["test/a.test.sh", "test/b.test.sh"];
  expect(await check({ ...source, [own]: weak }, {}, [own])).toEqual({ advice: [], runs: 0 });
  const { advice } = await check({ ...source, [own]: weak, [other]: weak }, {}, [own]);
  expect(advice).toMatchObject([{ path: other, detail: expect.not.stringContaining(own) }]);
});
