import { cart, defect, file, round } from "../panel/harness.js";
import { clean, findsDefect, stepOf } from "../panel/script.js";
import { Config } from "../../src/config/schema.js";
import { preamble } from "../../src/panel/guidance.js";

const front = (head, body = "Keep amounts in cents.") => `---\n${head}\n---\n${body}\n`;
const times = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** What a model is told before a diff of `paths`. */
async function told(texts, paths = ["src/api/pay.ts"], intent = { title: "", body: "" }) {
  const files = paths.map((path) => (typeof path === "string" ? file(path, "a\n") : path));
  const context = {
    policy: new Map(Object.entries(texts)),
    change: { files },
    config: Config.parse({}),
    intent,
    notes: new Set(),
    budget: { scrub: async (text) => text.replaceAll("opensesame".repeat(4), "[redacted]") },
  };
  return { text: await preamble(context, files), notes: [...context.notes].join() };
}

describe("scope", () => {
  const rule = "Keep amounts in cents.";
  const [copilot, cursor] = [".github/instructions/a/b.instructions.md", ".cursor/rules/a/b.mdc"];
  test.each([
    ["AGENTS.md", rule, "all files"],
    ["src/CLAUDE.md", rule, "src/"],
    ["src/api/REVIEW.md", rule, "src/api/"],
    ["src/Agents.md", rule, "src/"],
    [".claude/CLAUDE.md", rule, "all files"],
    [".cursor/BUGBOT.md", rule, "all files"],
    ["src/.cursor/BUGBOT.md", rule, "src/"],
    [".github/copilot-instructions.md", rule, "all files"],
    ["AGENTS.md", `---\n${rule}\n---\nMore.`, "all files"],
    [copilot, front('applyTo: "**"'), "all files"],
    [copilot, front("applyTo: '**/*.py,src/**/*.{ts,tsx}'"), "**/*.py, src/**/*.{ts,tsx}"],
    [copilot, front('applyTo: "Makefile,pay.ts"\nexcludeAgent: "coding-agent"'), "Makefile, pay.ts"],
    [copilot, `\ufeff${front("applyTo:  src/** ").replaceAll("\n", "\r\n")}`, "src/**"],
    [cursor, front("description: Money: how\nglobs: *.py,*.ts\nalwaysApply: false"), "*.py, *.ts"],
    [cursor, front('globs: ["web/**", "src/**"] # both'), "web/**, src/**"],
    [cursor, front('globs:\n  - "web/**"\n  - src/**\nalwaysApply: false'), "web/**, src/**"],
    [cursor, front("globs: web/**\nalwaysApply: true"), "all files"],
    [`src/${cursor}`, front("globs:\nalwaysApply: true"), "src/"],
    [`src/${cursor}`, front("globs: api/*.ts"), "api/*.ts in src/"],
    [`src/${cursor}`, front("globs: src/api/*.ts"), "src/api/*.ts in src/"],
  ])("%s with %j applies", async (path, content, scope) => {
    const { text } = await told({ [path]: content });
    expect(text).toContain(`From ${path}, for ${scope}:\n`);
    expect(text).toContain(rule);
    expect(text).not.toMatch(/applyTo|globs|\r/);
  });

  test.each([
    ["web/AGENTS.md", rule],
    ["src/ap/AGENTS.md", rule],
    ["src/api/v2/REVIEW.md", rule],
    ["web/.cursor/BUGBOT.md", rule],
    ["AGENTS.md", " \n"],
    ["AGENTS.md", `<!-- ${rule} -->`],
    ["AGENTS.md", "\0"],
    ["CLAUDE.md", "../outside.md"],
    ["CLAUDE.md", "CLAUDE.md"],
    [copilot, rule],
    [copilot, front('applyTo: "**/*.py"')],
    [copilot, front('applyTo: "src/**,!src/api/**"')],
    [copilot, front('applyTo: "**"\nexcludeAgent: ["code-review"]')],
    [cursor, front("description: Money\nglobs:\nalwaysApply: false")],
    [cursor, front("globs: []")],
    [cursor, front("globs: [z-a].ts,{a,(")],
    [cursor, front(`globs: ${"(".repeat(5000)}`)],
    [`web/${cursor}`, front("globs: *.ts")],
    [`web/${cursor}`, front("alwaysApply: true")],
  ])("%s with %j costs no token", async (path, content) => {
    expect((await told({ [path]: content })).text).toBe("");
  });

  test("a page called agents.md is no guideline", async () => {
    expect((await told({ "docs/agents.md": rule }, ["docs/conf.py"])).text).toBe("");
    expect((await told({ "docs/AGENTS.md": rule }, ["docs/conf.py"])).text).toContain(rule);
  });

  test("a file that moves out of a folder is still held to its rules", async () => {
    const moved = { ...file("lib/pay.ts", "a\n"), previousPath: "src/pay.ts" };
    expect((await told({ "src/AGENTS.md": rule }, [moved])).text).toContain(rule);
  });

  test.each([
    ["a link", { "CLAUDE.md": "AGENTS.md" }],
    ["a link from a folder", { ".github/copilot-instructions.md": "../AGENTS.md" }],
    ["an import", { "CLAUDE.md": "# Claude\n\n@AGENTS.md\n" }],
    ["a copy", { "CLAUDE.md": `# Agents\r\n\r\n${rule}\r\n` }],
    ["a copy under another title", { "CLAUDE.md": `# Claude\n\n${rule}\n` }],
    ["a copy in a folder", { "src/AGENTS.md": `# Source\n${rule}\n` }],
  ])("%s is not sent twice", async (_, more) => {
    const { text } = await told({ "AGENTS.md": `# Agents\n\n${rule}\n`, ...more });
    expect([text.split(rule).length, text.match(/^From /gm).length]).toEqual([2, 1]);
  });

  test("one text in two folders is sent once, for both", async () => {
    const { text } = await told({ "a/AGENTS.md": rule, "b/AGENTS.md": rule }, ["a/x.ts", "b/x.ts"]);
    expect(text).toContain(`From a/AGENTS.md, for a/ and b/:\n${rule}\n\nThe guidelines end here.`);
  });

  test("an import has the scope of the file that names it, and a circle ends", async () => {
    const texts = { "src/CLAUDE.md": "Follow @../docs/money.md.", "docs/money.md": `${rule}\n\n@../src/CLAUDE.md` };
    expect((await told(texts)).text).toContain(`From docs/money.md, for src/:\n${rule}\n\n`);
    expect((await told(texts, ["docs/conf.py"])).text).toBe("");
  });
});

describe("length", () => {
  const setUp = `## Set-up\n${times(200, (n) => `${n}. Start service ${n} on its port.`)}\n\`\`\`sh\n# Rules\nmake\n\`\`\`\n`;
  const history = times(40, (n) => `## Module ${n}\n${`It came from prototype ${n}. `.repeat(20)}`);

  test("rules outlast the set-up and the background that come before them", async () => {
    const rules = "## Conventions\n- Amounts are in cents.\n## Commands\nNever call `eval`.\n\n`make lint` lints.";
    const { text, notes } = await told({ "AGENTS.md": `# Project overview\n${setUp}${history}\n${rules}` });
    expect(text).toContain("## Conventions\n- Amounts are in cents.\n## Commands\nNever call `eval`.");
    expect(text).not.toMatch(/Start service|make lint|prototype 39/);
    expect([text.length < 3900, notes]).toEqual([true, ""]);
  });

  test("a short section is kept before long ones, even if it is not worded as a rule", async () => {
    expect((await told({ "AGENTS.md": `${history}\n## Money\nIt is in cents.` })).text).toContain("It is in cents.");
  });

  test("a file in which no rule is recognised, as in another language, has all the room", async () => {
    const rules = times(100, (n) => `- Rufe die Funktion alt${n} niemals direkt auf.`);
    expect((await told({ "AGENTS.md": `## Regeln\n${rules}` })).text).toContain(rules);
    expect((await told({ "AGENTS.md": `## Regeln\n${rules}\n${rules.replaceAll("alt", "neu")}` })).text).toContain(
      rules,
    );
  });

  test("a rule is found at the end of one long paragraph", async () => {
    const { text } = await told({
      "AGENTS.md": `${times(900, (n) => `Fact ${n}.`).replaceAll("\n", " ")} Never log a card.`,
    });
    expect(text).toContain("Never log a card.");
  });

  test("a list keeps the line that introduces it, and a rule can be a heading", async () => {
    const { text } = await told({ "AGENTS.md": `${history}\n## Git\nNever commit:\n\n- dumps\n## Do not use var` });
    expect(text).toContain("## Git\nNever commit:\n- dumps\n## Do not use var");
  });

  test("what is written for reviewers is sent whole", async () => {
    const review = `# Review\n${times(200, (n) => `- Case ${n} is known and fine as it is.`)}\n## Build\nIt is slow.`;
    expect((await told({ "REVIEW.md": review })).text).toContain(review);
  });

  test("the nearest folder's rules come first, and a note says that others were cut", async () => {
    const rules = (name) => `## ${name}\n${times(120, (n) => `- Never call ${name}${n} from a handler.`)}`;
    const texts = { "AGENTS.md": "root", "a/AGENTS.md": "far", "a/b/AGENTS.md": "mid", "a/b/c/AGENTS.md": "near" };
    const files = Object.fromEntries(Object.entries(texts).map(([path, name]) => [path, rules(name)]));
    const { text, notes } = await told(files, ["a/b/c/x.ts"]);
    expect(text).toMatch(/near119[^]*mid119[^]*far119/);
    expect(text).not.toContain("root119");
    expect(text.length).toBeLessThan(17_000);
    expect(notes).toBe("Not all the rules in AGENTS.md fit in a prompt. See `converge doctor`.");
  });

  test("a block of code that is left open cannot take the description out of its fence", async () => {
    const { text } = await told({ "REVIEW.md": "Like so:\n```js\ngood()" }, undefined, { title: "Hello", body: "" });
    expect(text).toContain("```js\ngood()\n```\n\nThe guidelines end here.\nStated intent:\n```\nHello\n```");
  });
});

describe("the description", () => {
  const stated = async (body) => (await told({}, undefined, { title: "Title", body })).text;

  test("loses its boilerplate", async () => {
    const body = `## Why\r\n<!-- Say why. -->\r\nIt drops \`<!--\` from pages.\r\n![shot](https://example.com/a.png)
## Checklist\n- [ ] Add tests\n## Type\n- [x] Breaking change\n\nSigned-off-by: Mona <mona@example.com>\n`;
    expect(await stated(body)).toBe(
      "Stated intent:\n```\nTitle\n## Why\nIt drops `<!--` from pages.\n## Type\n- [x] Breaking change\n```",
    );
  });

  test("has room for a real one, whatever comment comes first", async () => {
    expect(await stated(`<!--${"x".repeat(30_000)}-->${"Some words. ".repeat(300)}The end.`)).toContain("The end.");
  });

  test("is scrubbed before it is cut", async () => {
    const text = await stated(`${"x".repeat(3970)} ${"opensesame".repeat(4)} ${"y".repeat(100)}`);
    expect(text).toMatch(/\[redacted\] y+…/);
  });
});

test("the critics and the verifier get the rules, with leave to report a breach, and none of their secrets", async () => {
  const token = ["ghp", "R8x2LqT5vN1cZ7bK4mW9sD3fH6jY0aPeU2gX"].join("_");
  const policy = new Map([["src/AGENTS.md", `Never divide by a length. Always log in with ${token}.`]]);
  const { calls } = await round([cart], findsDefect(defect), { policy });
  expect(calls.map(stepOf)).toContain("verify");
  for (const { text } of calls) {
    expect(text).toMatch(/clearly breaks a rule is a defect[^]*Never divide by a length/);
    expect(text).not.toContain(token);
  }
  expect((await round([cart], clean)).calls[0].text).not.toContain("breaks a rule");
});

test.each(["REVIEW.md", "src/AGENTS.md"])("a short file is sent whole beside a long %s", async (path) => {
  const long = times(250, (n) => `- Never call helper number ${n} without checking the result first.`);
  const { text } = await told({
    [path]: long,
    "AGENTS.md": "It is for the shop.\n## Regeln\n- Niemals eval verwenden.",
  });
  expect(text).toContain("Niemals eval");
});
