import { generateKeyPairSync } from "node:crypto";
import { noise } from "../oracles/support.js";
import { clean, review, stepOf } from "../panel/script.js";
import { writeCommit } from "../support/github/state.js";
import { describeWith, toolPath } from "../tools.js";
import { leak, risky, token, typo } from "./changes.js";
import { stage, verdict } from "./stage.js";

const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const prompts = ({ models }) => models.calls.map(({ text }) => text).join("\n");
const posted = (pr) => JSON.stringify([pr.summary(), pr.reviews]);
const password = noise("database", 16);
const database = `postgres:/${"/"}app:${password}@db.prod.acme.io/app`;

test.each([
  ["README", utf16(`Use ${token}\r\n`)],
  ["tests/app.config", utf16(`<add key="github" value="${token}" />\r\n`).swap16()],
])("a token in a UTF-16 %s blocks", async (path, content) => {
  const t = await stage();
  const pr = await t.open({ [path]: content });
  expect(verdict(pr)).toBe("blocked");
  expect(posted(pr)).not.toContain(token);
});

test("a token that a merge commit adds and a later commit removes blocks", async () => {
  const t = await stage();
  const pr = await t.open(typo);
  t.gh.commit("main", { "docs/news.md": "News.\n" });
  const parents = [pr.head, t.gh.sha()];
  pr.forcePush(writeCommit(t.gh.state, { parents, tree: t.gh.state.git.merge(...parents), files: leak }));
  await t.push(pr, { "src/client.js": null });
  expect(verdict(pr)).toBe("blocked");
  expect(pr.summary()).toContain("Leaked GitHub token in an earlier commit");
});

test("a private key in the README needs a person, even behind much advice, and a sign-off clears it", async () => {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const guesses = Array.from({ length: 30 }, (_, i) => `api_key = "${noise(`guess ${i}`, 32)}"\n`).join("");
  const t = await stage();
  const pr = await t.open({ "API.md": guesses, "README.md": privateKey.export({ type: "pkcs1", format: "pem" }) });
  expect(verdict(pr)).toBe("needs-human");
  await t.say(pr, "bob", "/converge approve made for the manual");
  expect(verdict(pr)).toBe("pass");
});

test("a token in the description needs a person, and no part of it reaches a model where the text is cut", async () => {
  const t = await stage();
  const pr = await t.open(risky, { title: "Fix", body: `${"word ".repeat(114)}${token}` });
  await t.say(pr, "bob", "/converge review");
  expect(verdict(pr)).toBe("needs-human");
  expect(prompts(t) + posted(pr)).not.toContain(token.slice(0, 10));
});

describeWith("gitleaks")("with gitleaks", () => {
  async function withGitleaks(options?) {
    const t = await stage("engine", options);
    t.env.GITLEAKS_PATH = toolPath("gitleaks");
    return t;
  }

  test("a database password blocks, and is in nothing that Converge sends", async () => {
    const t = await withGitleaks();
    const pr = await t.open({ ...risky, ".env": `DATABASE_URL=${database}\n` });
    await t.say(pr, "bob", "/converge review");
    expect(verdict(pr)).toBe("blocked");
    expect(prompts(t) + posted(pr)).not.toContain(password);
  });

  test("a file that a critic asks for is redacted by both scanners and the repository's own rule", async () => {
    const files = {
      ".gitleaks.toml": "[[rules]]\nid = 'acme'\nregex = 'acme-[0-9]{6}'\npath = '^config/'\n",
      "config/live.txt": `door acme-771204\ndatabase ${database}\n`,
    };
    const asks = (call) => stepOf(call) === "review" && !call.text.includes("door ");
    const answer = (call) => (asks(call) ? review([], ["config/live.txt"]) : clean(call));
    const t = await withGitleaks({ files, answer });
    await t.open(risky);
    expect(prompts(t)).toContain("door [redacted]");
    expect(prompts(t)).not.toContain(password);
  });
});
