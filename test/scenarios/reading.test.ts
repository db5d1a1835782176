import { gitReader } from "../../src/git/reader.js";
import { applyEdits } from "../../src/core/edits.js";
import { withPatch } from "../../src/repair/patch.js";
import { writeCommit } from "../support/github/state.js";
import { makeRepo } from "../support/repo.js";
import { leak, token, typo } from "./changes.js";
import { stage, verdict } from "./stage.js";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test("a sign-off outlives a rebase, but not a move to a job with the same context, nor a change of type", async () => {
  const path = ".github/workflows/deploy.yml";
  const steps = (...names) => names.map((name) => `      - run: npm run ${name}\n`).join("");
  const job = (name, extra) => `  ${name}:\n    steps:\n${steps("a", "b", "c", ...extra, "d", "e", "f")}`;
  const workflow = (at?, top = "") =>
    `${top}on: push\njobs:\n${["staging", "production"].map((name) => job(name, name === at ? ["db:reset"] : [])).join("")}`;
  const t = await stage("engine", { files: { [path]: workflow() } });
  const pr = await t.open({ [path]: workflow("staging") });
  await t.say(pr, "bob", "/converge approve staging only");
  const verdicts = [verdict(pr)];

  t.gh.commit("main", { [path]: workflow(undefined, "name: Deploy\n") });
  pr.rebase();
  pr.check("test");
  await t.look(pr);
  verdicts.push(verdict(pr));
  const signed = workflow("staging", "name: Deploy\n");
  for (const content of [workflow("production", "name: Deploy\n"), { content: signed, mode: "120000" }]) {
    await t.push(pr, { [path]: content });
    verdicts.push(verdict(pr));
  }
  expect(verdicts).toEqual(["pass", "pass", "needs-human", "needs-human"]);
});

test.each(["README", "tests/app.config"])("a token in a UTF-16 %s blocks", async (path) => {
  const t = await stage();
  const pr = await t.open({ [path]: utf16(`token = "${token}"\r\n`) });
  expect([verdict(pr), t.gh.requests.filter(({ status }) => status === 422)]).toEqual(["blocked", []]);
  expect(pr.summary()).not.toContain(token);
});

test("a config that is saved as UTF-16 blocks", async () => {
  const t = await stage();
  const pr = await t.open({ ".github/converge.yml": utf16("sensitivity: high\n") });
  expect([verdict(pr), pr.summary()]).toEqual(["blocked", expect.stringContaining("config is not valid")]);
});

test("a fix does not rewrite a UTF-16 file as UTF-8", async () => {
  const reader = withPatch(gitReader(makeRepo({ "a.ps1": utf16("echo one\n") }).dir, "HEAD"), new Map());
  await expect(applyEdits(reader, [{ path: "a.ps1", search: "one", replace: "two" }])).rejects.toThrow("a.ps1");
});

test("a token that a merge commit adds, and a later commit removes, blocks", async () => {
  const t = await stage();
  const pr = t.gh.open({ files: typo });
  const parents = [pr.head, t.gh.commit("main", { "docs/other.md": "Other.\n" })];
  pr.forcePush(writeCommit(t.gh.state, { parents, tree: t.gh.state.git.merge(...parents), files: leak }));
  await t.push(pr, Object.fromEntries(Object.keys(leak).map((path) => [path, null])));
  expect(verdict(pr)).toBe("blocked");
});
