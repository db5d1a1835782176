import { configOf } from "../../src/config/layers.js";
import { configProblem, parseConfig } from "../../src/config/parse.js";
import { configPath, ownerConfigKey } from "../../src/core/policy.js";

const layered = (owner, own) =>
  configOf(
    new Map([
      [ownerConfigKey, owner],
      [configPath, own],
    ]),
  );

test("the repository's values win, an empty list does not, and lists that protect are joined", () => {
  const owner =
    "sensitivity: high\nnoise: { maxComments: 2, minSeverity: low }\nsignOff: { accounts: [carol] }\nchecks: { required: [audit] }\nbots: { expected: [a] }";
  const own =
    "noise: { maxComments: 9 }\nsignOff: { accounts: [] }\nchecks: { required: [test] }\nbots: { expected: [b] }";
  expect(layered(owner, own)).toMatchObject({
    sensitivity: "high",
    noise: { maxComments: 9, minSeverity: "low" },
    signOff: { accounts: ["carol"] },
    checks: { required: ["audit", "test"] },
    bots: { expected: ["a", "b"] },
  });
});

test("a broken owner's config, and two configs, are named", () => {
  expect(() => layered("noise: loud", "")).toThrow("in the owner's .github repository is not valid");
  expect(() =>
    configOf(
      new Map([
        [configPath, "{}"],
        [".github/converge.yaml", "{}"],
      ]),
    ),
  ).toThrow("Keep one");
});

test.each([
  ["src\\**", ["src/**"]],
  ["src\\api\\*.ts", ["src/api/*.ts"]],
  ["“src/**”", ["src/**"]],
  ["src/**, lib/**", ["src/**", "lib/**"]],
  ["src/**,lib/**", ["src/**", "lib/**"]],
  ["src/** lib/**", ["src/**", "lib/**"]],
  ["“src/**”; ‘lib/**’", ["src/**", "lib/**"]],
  ["src/{a, b}/**", ["src/{a,b}/**"]],
  ["app/\\[id\\]/**", ["app/\\[id\\]/**"]],
  ["docs/My notes/a,b.md", ["docs/My notes/a,b.md"]],
])("the glob %s is read as meant", (typed, globs) => {
  const config = parseConfig(`sensitivePaths:\n  - ${typed}\ninstructions:\n  - text: Look.\n    path: ${typed}\n`);
  expect([config.sensitivePaths, config.instructions.map(({ path }) => path)]).toEqual([globs, globs]);
});

test.each([
  ["sensitivity: High", { sensitivity: "high" }],
  ['sensitivity: "0.2"', { sensitivity: 0.2 }],
  ['noise: { maxComments: "3", minSeverity: LOW }', { noise: { maxComments: 3, minSeverity: "low" } }],
  ["panel:\n  tokenBudget: 1,000,000", { panel: { tokenBudget: 1_000_000 } }],
  ["autoMerge: Off", { autoMerge: false }],
  ["checks: { required: [2027, 'test (a, b)'] }", { checks: { required: ["2027", "test (a, b)"] } }],
  ["signOff: { accounts: ['@bob, @carol'] }", { signOff: { accounts: ["@bob", "@carol"] } }],
])("%s is read as meant", (text, config) => {
  expect(parseConfig(text)).toMatchObject(config);
});

test("a team cannot sign off, and the message says what to do", () => {
  expect(configProblem('signOff: { accounts: ["@acme/platform"] }')).toContain("list its members");
});
