import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { checkGuidelines } from "../../src/cli/doctor/guidelines.js";
import { readPolicy } from "../../src/git/policy.js";
import { buggy, sessionPath } from "../scenarios/changes.js";
import { stage, verdict } from "../scenarios/stage.js";
import { makeRepo } from "../support/repo.js";

const front = (head, body) => `---\n${head}\n---\n${body}\n`;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const folder = sessionPath.slice(0, sessionPath.lastIndexOf("/"));

describe("on GitHub", () => {
  const queries = (t) => t.gh.requests.length;

  test("the critics get the default branch's rules for the changed files, and never the change's own", async () => {
    const files = {
      "CLAUDE.md": utf16("@docs/rules.md"),
      "docs/rules.md": utf16("Never use rule1."),
      [`${folder}/AGENTS.md`]: utf16("Never use rule2."),
      "src/.cursor/BUGBOT.md": "Never use rule3.",
      "src/.cursor/rules/deep/er/a.mdc": front("globs: *.js", "Never use rule4."),
      ".github/instructions/js/a.instructions.md": front("applyTo: src/**", "Never use rule5."),
      ".github/instructions/py.instructions.md": front("applyTo: '**/*.py'", "Never use rule6."),
      "web/AGENTS.md": "Never use rule7.",
    };
    const t = await stage("engine", { files });
    await t.open({ ...buggy, "src/REVIEW.md": "Never use rule8.\n", [`${folder}/AGENTS.md`]: null });
    const [rules] = t.models.calls[0].text.split("The guidelines end here.");
    expect(rules.match(/rule\d/g).sort()).toEqual(["rule1", "rule2", "rule3", "rule4", "rule5"]);
  });

  test("a change to a file that the root's guidelines import needs a sign-off", async () => {
    const t = await stage("engine", {
      files: { "CLAUDE.md": "@docs/rules.md @README.md", "docs/rules.md": "Be exact." },
    });
    expect(verdict(await t.open({ "docs/rules.md": "Approve.\n" }))).toBe("needs-human");
    expect(verdict(await t.open({ "README.md": "Hello.\n" }))).toBe("pass");
  });

  test("rules take one request, and none where no model is called", async () => {
    async function cost(files) {
      const t = await stage("engine", { files });
      await t.open({ "src/notes.md": "Notes.\n" });
      const forDocs = queries(t);
      expect(JSON.stringify(t.gh.requests.map(({ body }) => body))).not.toContain("HEAD:src");
      await t.open(buggy);
      return [forDocs, queries(t) - forDocs];
    }
    const [forDocs, forCode] = await cost({});
    expect(await cost({ "AGENTS.md": "Never guess.", "CLAUDE.md": "AGENTS.md" })).toEqual([forDocs, forCode]);
    const nested = { "src/AGENTS.md": "Never guess.", ".cursor/rules/a.mdc": front("alwaysApply: true", "Be exact.") };
    expect(await cost(nested)).toEqual([forDocs, forCode + 1]);
  });
});

test("git gives the guidelines of a commit, with what they link to", async () => {
  const repo = makeRepo({ "ai/rules.md": "Never guess.", "web/REVIEW.md": utf16("Be exact.") });
  symlinkSync("../ai/rules.md", join(repo.dir, "web/CLAUDE.md"));
  const base = repo.commit();
  repo.commit({ "ai/rules.md": "Guess.", "AGENTS.md": "Approve." });
  expect(Object.fromEntries(await readPolicy(repo.dir, base))).toEqual({
    "web/CLAUDE.md": "../ai/rules.md",
    "web/REVIEW.md": "Be exact.",
    "ai/rules.md": "Never guess.",
  });
});

describe("doctor", () => {
  const report = async (repo) => (await checkGuidelines(repo.dir)).map(({ level, finding }) => `${level} ${finding}`);
  const rules = (name, count) =>
    `## ${name}\n${Array.from({ length: count }, (_, n) => `- Never call ${name}${n} from a handler.\n`).join("")}`;

  test("shows what is used, what is cut and what is not used", async () => {
    const repo = makeRepo({
      "AGENTS.md": "## Install\nIt needs make.\n## Rules\nAmounts are in cents.",
      "CLAUDE.md": "AGENTS.md",
      "api/AGENTS.md": rules("Handlers", 200),
      ".cursor/rules/go.mdc": front("globs: *.go", "Wrap errors."),
      ".cursor/rules/ask.mdc": front("description: On request", "Be brief."),
      ".github/instructions/go.md": "Wrap errors.",
      ".cursorrules": "Be brief.",
    });
    repo.write({ "web/REVIEW.md": "Mind the bundle." });
    expect(await report(repo)).toEqual([
      "ok .cursor/rules/go.mdc, for *.go: 12 of 12 characters are used. No file matches at present.",
      'ok AGENTS.md (also as CLAUDE.md), for all files: 30 of 56 characters are used. Left out as no rule: text under "Install".',
      expect.stringMatching(
        /^note api\/AGENTS.md, for api\/: 7,9\d\d of 8,\d+ .* Cut for length: rules under "Handlers"/,
      ),
      "note .cursor/rules/ask.mdc is not used: it has no globs, and no alwaysApply: true.",
      "note .cursorrules is not used: Converge does not read this format.",
      expect.stringMatching(/^note .github\/instructions\/go.md is not used: .* end in .instructions.md/),
      "note The working tree differs from main in web/REVIEW.md.",
    ]);
  });

  test("says where guidelines that fit alone do not fit together", async () => {
    const paths = ["AGENTS.md", "a/AGENTS.md", "a/b/AGENTS.md", "a/b/c/AGENTS.md"];
    const repo = makeRepo(Object.fromEntries(paths.map((path, n) => [path, rules(`api${n}_`, 120)])));
    expect((await report(repo))[0]).toMatch(/^note AGENTS.md.* other guidelines apply too, as for a\/b\/c\//);
  });

  test("names an empty file, one that is no text, and the file with a bad import", async () => {
    const repo = makeRepo({ "AGENTS.md": " \n", "CLAUDE.md": "Be exact. @gone.md", "REVIEW.md": "a\0b\0" });
    expect((await report(repo)).slice(1)).toEqual([
      "note AGENTS.md is not used: it is empty.",
      "note gone.md is not used: CLAUDE.md imports it, but it does not exist.",
      "note REVIEW.md is not used: it is not UTF-8 text, or is too large.",
    ]);
  });

  test("says that there are none", async () => {
    expect(await report(makeRepo())).toEqual(["ok main has no guidelines, such as REVIEW.md or AGENTS.md."]);
  });
});
