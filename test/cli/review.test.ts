import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Ajv } from "ajv";
import { findsDefect } from "../panel/script.js";
import { baseFiles, buggy, defect, leak, risky, sessionPath, token, typo } from "../scenarios/changes.js";
import { startModels } from "../support/models.js";
import { makeRepo } from "../support/repo.js";
import { runCli } from "../support/run.js";
import { scratchDir } from "../support/scratch.js";

function branchWith(files, base = {}) {
  const repo = makeRepo({ ...baseFiles, ...base });
  repo.branch("work");
  repo.commit(files);
  return repo;
}

const review = (repo, args = [], env = {}) => runCli(["-C", repo.dir, "review", ...args], { env });
const report = async (...args) => JSON.parse((await review(args[0], ["--json", ...(args[1] ?? [])], args[2])).stdout);

test("a typo fix passes with no account and no key, and the gates that need GitHub are skipped", async () => {
  const { verdict, gates, usage } = await report(branchWith(typo));
  expect([verdict, usage.modelCalls]).toEqual(["pass", 0]);
  expect(gates.filter(({ state }) => state === "skipped").map(({ id }) => id)).toEqual(["G1", "G2", "G3", "G5"]);
});

test("a risky change with no key needs a person, and names the keys", async () => {
  const { code, stdout, stderr } = await review(branchWith(risky), [], { CI: "true" });
  expect([code, stderr]).toEqual([3, ""]);
  expect(stdout).toContain("OPENAI_API_KEY");
  expect(stdout).not.toContain("\x1b");
});

test("a defect blocks, in the terminal and in valid SARIF, and --force runs the panel on anything", async () => {
  const models = await startModels(findsDefect(defect));
  const env = models.env("anthropic", "openai");
  const sarif = join(scratchDir("out"), "out.sarif");
  const { code, stdout } = await review(branchWith(buggy), ["--sarif", sarif], env);
  const forced = await report(branchWith(typo), ["--force"], env);
  await models.close();

  expect([code, stdout]).toEqual([1, expect.stringContaining(`${sessionPath}:3  ${defect.title}`)]);
  expect([forced.verdict, forced.selectivity.fired, forced.usage.modelCalls]).toEqual(["pass", true, 3]);
  const log = JSON.parse(readFileSync(sarif, "utf8"));
  const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const ajv = new Ajv({ strict: false, validateFormats: false, unicodeRegExp: false, validateSchema: false });
  expect(ajv.validate({ ...schema, id: undefined, $schema: undefined }, log) || ajv.errors).toBe(true);
  expect(log.runs[0].results).toMatchObject([{ ruleId: "panel", level: "error" }]);
});

test("uncommitted and untracked work counts, and the index is left alone", async () => {
  const repo = branchWith(typo);
  repo.write(leak);
  const before = repo.git("status", "--porcelain");
  const { code, stdout } = await review(repo);
  expect([code, stdout.includes(token), repo.git("status", "--porcelain")]).toEqual([1, false, before]);
  expect((await report(repo, ["--head", "work"])).verdict).toBe("pass");
});

test("on the default branch it judges the last commit, even the first", async () => {
  expect((await report(makeRepo(leak))).verdict).toBe("blocked");
  const repo = makeRepo(leak);
  repo.commit(typo);
  expect((await report(repo)).verdict).toBe("pass");
});

test("neither the branch's config, its attributes nor the user's git settings change what is judged", async () => {
  const repo = branchWith({ ...leak, ".gitattributes": "* -diff\n", ".github/converge.yml": "ignore: ['**']\n" });
  for (const [key, value] of Object.entries({
    "diff.noprefix": "true",
    "color.ui": "always",
    "diff.external": "true",
    "diff.suppressBlankEmpty": "true",
  }))
    repo.git("config", key, value);
  expect((await report(repo)).findings).toMatchObject([{ source: "secrets", path: "src/client.js", line: 1 }]);
});

test.each([
  ["a bad ref", ["--base", "nope"], {}, '"nope" is not a branch'],
  ["a ref that looks like a flag", ["--base=--output=x"], {}, "is not a branch"],
  ["a broken config", [], { ".github/converge.yml": "sensitivty: 1\n" }, "Did you mean `sensitivity`?"],
  ["a config in UTF-16", [], { ".github/converge.yml": Buffer.from("ignore: []\n", "utf16le") }, "Save it as UTF-8"],
  ["an unknown flag", ["--jsn"], {}, "Did you mean --json?"],
  ["a SARIF path in no folder", ["--sarif", "no/such/out.sarif"], {}, "Could not write the SARIF file"],
])("%s is exit 2 with its cause, and no stack trace", async (_, args, base, cause) => {
  const { code, stderr } = await review(branchWith(typo, base), args);
  expect([code, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test("outside a repository it says so", async () => {
  expect(await runCli(["review"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("inside a git repository"),
  });
});
