import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { checkProofs } from "../../src/cli/doctor/proofs.js";
import { suggestTestFile } from "../../src/cli/test-runner.js";
import { starterConfig, workflowPath } from "../../src/cli/workflows/templates.js";
import { defaultConfig } from "../../src/config/schema.js";
import { folderOf } from "../sandbox/support.js";
import { scratchDir } from "../support/scratch.js";

function project(files) {
  const dir = scratchDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
  return dir;
}
const scripts = (scripts) => ({ "package.json": JSON.stringify({ scripts }) });

test.each([
  [scripts({ test: "tsc -p tsconfig.spec.json && vitest --run --coverage" }), "vitest --run {file}"],
  [
    scripts({ test: "npm run lint && npm run unit", lint: "eslint .", unit: "TZ=UTC jest -c j.js" }),
    "TZ=UTC jest --runTestsByPath -c j.js {file}",
  ],
  [
    scripts({ test: "node --experimental-vm-modules node_modules/jest/bin/jest.js" }),
    "NODE_OPTIONS=--experimental-vm-modules jest --runTestsByPath {file}",
  ],
  [
    scripts({ pretest: "npm run build", build: "tsc", test: "nyc mocha -r should 'test/*.js'" }),
    "npm run build && mocha -r should {file}",
  ],
  [scripts({ test: "tsc && node --import tsx --test test/" }), "tsc && node --test --import tsx {file}"],
  [scripts({ test: "bun test" }), "bun test {file}"],
  [{ "package.json": '\uFEFF{"devDependencies":{"vitest":"3"}}\r\n' }, "vitest --run {file}"],
  [{ "pyproject.toml": "[tool.pytest.ini_options]\n", ...scripts({ test: "jest" }) }, "python3 -m pytest {file}"],
  [{ "requirements/dev.txt": "pytest==8\n" }, "python3 -m pytest {file}"],
  [{ "setup.py": "" }, "python3 -m unittest {file}"],
  [{ "go.mod": "" }, 'go test "./$(dirname {file})"'],
  [{ "Cargo.toml": "" }, 'cargo test --offline --workspace --test "$(basename {file} .rs)"'],
  [{ Gemfile: 'gem "rspec"\n' }, "bundle exec rspec {file}"],
  [scripts({ test: 'echo "Error: no test specified" && exit 1' }), undefined],
  [{ "package.json": "{" }, undefined],
  [{ "pyproject.toml": "[tool.ruff]\n" }, undefined],
  [{}, undefined],
])("%j gets the suggestion %s", async (files, command) => {
  expect(await suggestTestFile(project(files))).toBe(command);
});

test("the starter config's suggestion is valid once it is uncommented", () => {
  const testFile = 'A="b: #c" go test "./$(dirname {file})"';
  const text = starterConfig("acme/converge@v0", testFile).replace(/^# (?=commands:| {2}test)/gm, "");
  expect(parse(text).commands.testFile).toBe(testFile);
});

test("doctor says where proofs run, and what to do where they do not", async () => {
  const config = { ...defaultConfig, commands: { ...defaultConfig.commands, testFile: "jest {file}" } };
  const say = async (files, config, env = {}) =>
    JSON.stringify(await checkProofs(project(files), config, { PATH: scratchDir(), ...env }));
  const action = (value) => ({
    [workflowPath]: `on: { push: {} }\njobs:\n  gate:\n    steps:\n      - uses: acme/converge@v0\n        with: { run-commands: ${value} }\n`,
  });
  expect(await say(scripts({ test: "vitest" }), defaultConfig)).toContain("testFile: vitest --run {file}");
  expect(await say(action("false"), config)).toContain("They do not run on pull requests");
  expect(await say(action("true"), config)).toContain("They run in the Action, but never for a fork");
  const unconfined = { CONVERGE_ALLOW_UNCONFINED: "true" };
  expect(await say({}, config, unconfined)).toContain("They do not run here, as `jest` was not found");
  const PATH = folderOf({ jest: "#!/bin/sh\n" });
  expect(await say({}, config, { ...unconfined, PATH })).toContain("They run here");
});
