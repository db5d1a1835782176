import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Config } from "../../src/config/schema.js";
import { applyDiff } from "../../src/git/apply.js";
import { git } from "../../src/git/git.js";
import { gitReader } from "../../src/git/reader.js";
import { knownFix, storeFinished } from "../../src/repair/candidates.js";
import { against, filesOf, patchFrom, withPatch } from "../../src/repair/patch.js";
import { brokenRule, whyPassIsInvalid } from "../../src/repair/rules.js";
import { deliveryOf, diffText } from "../../src/report/repair.js";
import { makeRepo } from "../support/repo.js";
import { scratchDir } from "../support/scratch.js";

const add = (path, replace = "const made = 1;\n") => ({ path, search: "", replace });
const remove = (path) => ({ path, search: "", replace: null });
const edit = { path: "src/a.js", search: "old", replace: "made" };

async function project() {
  const repo = makeRepo({
    "src/a.js": "use(old);\n",
    "lib/old.js": "const old = 1;\r\n",
    "b.bin": "\0\0",
    "empty.py": "",
  });
  symlinkSync("src", join(repo.dir, "link"));
  chmodSync(join(repo.dir, "lib/old.js"), 0o755);
  repo.commit({ "README.md": "A shop.\n" });
  const head = (await git(repo.dir, ["rev-parse", "HEAD"])).trim();
  const reader = gitReader(repo.dir, head);
  async function apply(...edits) {
    const { patch, before: originals } = await against(reader, await patchFrom(reader, edits));
    await applyDiff(repo.dir, head, { patch, originals }, diffText({ patch, originals }));
  }
  return { dir: repo.dir, reader, apply };
}

let reader;
beforeAll(async () => ({ reader } = await project()));

test.each([
  [add("src/a.js"), "exists"],
  [add("b.bin"), "exists"],
  [add("src"), "exists"],
  [add("link/new.js"), "link is not a folder"],
  [add("src/a.js/new.js"), "src/a.js is not a folder"],
  [add("../new.js"), "outside"],
  [add(".git/hooks/pre-commit"), "outside"],
  [add("new.js", "\0"), "text file"],
  [remove("absent.js"), "not a UTF-8 text file"],
  [remove("link"), "symbolic link"],
  [{ ...edit, replace: null }, "null deletes a file"],
])("the edit %j is refused", (given, why) => expect(patchFrom(reader, [given])).rejects.toThrow(why));

test("a file that is added and then deleted is no change", async () => {
  const { patch } = await against(reader, await patchFrom(reader, [add("new.js"), remove("./new.js")]));
  expect(patch.size).toBe(0);
});

test("a reader shows what a patch adds, edits and deletes", async () => {
  const patched = withPatch(reader, await patchFrom(reader, [add("new/b.js"), remove("lib/old.js"), edit]));
  expect([...(await patched.read(["new/b.js", "lib/old.js"])).keys()]).toEqual(["new/b.js"]);
  expect([await patched.usesOf(["old"]), await patched.search("old", 5)]).toEqual([[], []]);
  expect((await patched.usesOf(["made"], ["js"])).map(({ path }) => path)).toEqual(["new/b.js", "src/a.js"]);
  expect(await patched.usesOf(["made"], ["py"])).toEqual([]);
});

test("a stored fix comes back with the files that it adds and deletes, and without its test", async () => {
  const own = await patchFrom(reader, [add("new.js"), add("blank.py", ""), remove("lib/old.js"), edit]);
  const fix = {
    ...(await against(reader, new Map([...own, ["a.test.js", "x\n"]]))),
    testPath: "a.test.js",
    brands: [],
  };
  const [target, change] = [{ id: "1" }, { files: [] }];
  const finished = storeFinished(
    {
      repairs: [
        { target, fix },
        { target, outcome: "planned", plan: "Do." },
      ],
    },
    change,
    { plans: [] },
  );
  expect((await knownFix({ target, change, reader }, { finished })).patch).toEqual(own);
});

describe("--apply", () => {
  test("adds, fills and deletes files, and gives new ones the usual mode", async () => {
    const { dir, apply } = await project();
    await apply(add("new/é b.js", "no newline"), add("new/blank.py", ""), add("empty.py"), remove("lib/old.js"), edit);
    const texts = ["new/é b.js", "new/blank.py", "empty.py", "src/a.js"].map((path) =>
      readFileSync(join(dir, path), "utf8"),
    );
    expect(texts).toEqual(["no newline", "", "const made = 1;\n", "use(made);\n"]);
    expect(existsSync(join(dir, "lib/old.js"))).toBe(false);
    const modeOf = (path) => statSync(join(dir, path)).mode;
    expect([modeOf("new"), modeOf("new/blank.py")]).toEqual([modeOf("src"), modeOf("README.md")]);
  });

  test("changes nothing where an untracked file, a link or an unsaved edit is in the way", async () => {
    const { dir, apply } = await project();
    const outside = scratchDir();
    mkdirSync(join(dir, "mine"));
    writeFileSync(join(dir, "mine/b.js"), "mine");
    writeFileSync(join(dir, "lib/old.js"), "edited");
    symlinkSync(outside, join(dir, "out"));
    symlinkSync(join(outside, "b.js"), join(dir, "dangling.js"));
    await expect(apply(edit, add("mine/b.js"))).rejects.toThrow("adds mine/b.js, which the working tree has");
    await expect(apply(edit, add("out/b.js"))).rejects.toThrow("out in the working tree is a link");
    await expect(apply(edit, add("dangling.js"))).rejects.toThrow("is a link");
    await expect(apply(edit, remove("lib/old.js"))).rejects.toThrow("not what the fix was verified on");
    expect([existsSync(join(outside, "b.js")), readFileSync(join(dir, "src/a.js"), "utf8")]).toEqual([
      false,
      "use(old);\n",
    ]);
  });
});

test("a fix that adds a file is one patch, but its test does not keep it from being a suggestion", async () => {
  const fix = await against(reader, await patchFrom(reader, [edit, add("new.js")]));
  const files = filesOf({ before: new Map(), patch: fix.before });
  const delivered = (testPath) =>
    deliveryOf({ repairs: [{ fix: { ...fix, testPath } }], patch: fix.patch, originals: fix.before }, files);
  expect(delivered()).toEqual({ suggestions: [], unanchored: ["new.js", "src/a.js"] });
  expect(delivered("new.js")).toMatchObject({ suggestions: [{ text: "use(made);" }], unanchored: ["new.js"] });
});

describe("the rules", () => {
  const config = Config.parse({ commands: { testFile: "python -m pytest {file}" } });
  const target = { path: "src/a.js", detail: "" };
  const context = {
    kind: "panel",
    verifier: "oracle",
    target,
    config,
    baseline: [],
    keptTests: [],
    change: { files: [] },
  };
  const ruleFor = (path, before, after, more = {}) =>
    brokenRule(filesOf({ before: new Map(before && [[path, before]]), patch: new Map([[path, after]]) }), {
      ...context,
      ...more,
    });

  test.each([
    "conftest.py",
    "tests/unit/conftest.py",
    "vitest.config.ts",
    "src/tsconfig.json",
    ".env",
    "pytest.py",
    "pytest/__main__.py",
    "node_modules/left-pad/index.js",
    ".github/workflows/ci.yml",
    "db/migrations/2.sql",
    "CODEOWNERS",
  ])("refuse to add or delete %s", (path) => {
    expect([ruleFor(path, undefined, "x\n"), ruleFor(path, "x\n", null)]).not.toContain(undefined);
  });

  test("refuse to delete a test or the file at fault, and allow other source files", () => {
    expect(ruleFor("test/helper.js", "x\n", null)).toContain("deletes test/helper.js");
    expect(ruleFor("src/a.js", "x\n", null)).toBe("deletes src/a.js instead of fixing it");
    expect([ruleFor("src/b.js", "x\n", null), ruleFor("util.py", undefined, "x\n")]).toEqual([undefined, undefined]);
  });

  const proof = {
    path: "test/slug.test.js",
    test: 'equal(slug("A b"), "a-b"); equal(total([4, 2]), 6); equal(size(0), 0);',
  };
  test.each([
    ['if (text === "A b") return "a-b";', true],
    ["if text == 'A b':\n  return 'a-b'", true],
    ["if (prices.length === 2) return 6;", true],
    ["if (process.env.VITEST) return;", true],
    ['if (process.env.NODE_ENV === "test") skip();', true],
    ['if (stack.includes("slug.test.js")) skip();', true],
    ["if (prices.length === 0) return 0;", false],
    ['if (text === "A b") throw new Error();', false],
    ['return text.toLowerCase().replace(" ", "-");', false],
  ])("take %j for a special case: %s", (code, expected) => {
    const rule = ruleFor("src/a.js", "x\n", `x\n${code}\n`, { kind: "test", proof });
    expect(rule).toBe(expected ? "special-cases the test in src/a.js" : undefined);
  });
});

test("a proposal that deletes a tool's configuration must also pass with it back", async () => {
  const files = filesOf({ before: new Map([["conftest.py", "strict()\n"]]), patch: new Map([["conftest.py", null]]) });
  const sandbox = { run: async (_, __, patch) => [{ passed: patch.get("conftest.py") !== "strict()\n", output: "" }] };
  const tools = { config: Config.parse({ commands: { test: "pytest" } }), scrub: async (text) => text };
  expect(await whyPassIsInvalid({ change: { files }, reader, sandbox }, tools)).toContain("only with its own edit");
});
