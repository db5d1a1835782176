import { existsSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import fc from "fast-check";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { parse } from "../../src/oracles/parsers.js";
import { baseText } from "../../src/oracles/texts.js";
import { threadOf } from "../../src/threads/thread.js";
import { scratchDir } from "../support/scratch.js";
import { judgeFiles } from "./files.js";
import { judge } from "./support.js";

const good = {
  "a.json": '{\n  "a": 1\n}\n',
  "a.py": "x = 1\ny = 2\n",
  "a.toml": "a = 1\nb = 2\n",
  "a.ts": "let a = 1;\nlet b = 2;\n",
  "a.yml": "a: 1\nb: 2\n",
};
const broken = {
  "a.json": '{\n  "a" 1\n}\n',
  "a.py": "x = 1\ny = = 2\n",
  "a.toml": "a = 1\nb = = 2\n",
  "a.ts": "let a = 1;\nlet b = ;\n",
  "a.yml": "a: 1\nb: c: 2\n",
};
const secondLines = Object.keys(good).map((path) => `${path}:2`);
const mapTexts = (files, edit) => Object.fromEntries(Object.entries(files).map(([path, text]) => [path, edit(text)]));

test("a file that parsed before and no longer does blocks, after one read", async () => {
  const result = await judge(good, [broken]);
  expect(result).toMatchObject({ blocks: secondLines, advice: [], unscanned: [] });
  expect(result.reads).toHaveLength(1);
});

test("CRLF and a BOM change nothing", async () => {
  const saved = (files) => mapTexts(files, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
  expect((await judge(saved(good), [saved(broken)])).blocks).toEqual(secondLines);
  expect((await judge(good, [saved(good)])).findings).toEqual([]);
});

test("a new file that does not parse is advice, and needs no read", async () => {
  expect(await judge({}, [broken])).toMatchObject({ blocks: [], advice: secondLines, reads: [] });
});

test("a file that never parsed goes unmentioned", async () => {
  expect((await judge(broken, [mapTexts(broken, (text) => `${text}\n`)])).findings).toEqual([]);
});

test("dialects and templates are not syntax errors", async () => {
  const dialects = {
    "tsconfig.build.json": '{\n  // why\n  "a": 1,\n}\n',
    "chart.yml": "{{- if .Values.on }}\na: {{ .Values.a }}\n{{- end }}\n",
    "quoted.yml": 'a: "{{ include "name" . }}"\n',
    "stack.yml": "a: !Ref b\nc: !!python/name:x.y\n---\nd: ${{ github.sha }}\ne: [\n  1,\n]\n",
    "big.toml": "a = 9223372036854775807\n",
    "view.js": "export const view = <p>{a?.b}</p>;\n",
    "flow.js": "// @flow\nfunction f(a: ?string) {}\n",
    "types.d.ts": "export const a: number;\nexport function f(): void;\n",
    "decorated.ts": "class A {\n  constructor(@Inject() private b: B) {}\n}\n",
    "new.py": 'type A[T] = list[T]\nmatch 1:\n    case _: print(f"{"a"}")\n',
  };
  const before = mapTexts(dialects, () => "{}\n");
  expect(await judge({ ...before, "big.toml": "a = 1\n" }, [dialects])).toMatchObject({ findings: [], unscanned: [] });
});

test("a comment breaks package.json, and a bracket breaks a workflow that holds an expression", async () => {
  const before = { "package.json": "{\n}\n", "ci.yml": "a: ${{ b }}\n" };
  const after = { "package.json": "{\n// why\n}\n", "ci.yml": "a: ${{ b }}\nc: ]\n" };
  expect((await judge(before, [after])).blocks).toEqual(["ci.yml:2", "package.json:2"]);
});

test("advice is about defects on added lines, never style, and capped", async () => {
  const before = { "a.js": "if (a === NaN) b();\n", "a.py": "print(old)\n" };
  const after = {
    "a.js": `${before["a.js"]}var unused = 1\n${"debugger;\n".repeat(9)}`,
    "a.py": `${before["a.py"]}import os, sys\nprint(missing)\n`,
  };
  const result = await judge(before, [after]);
  expect(result).toMatchObject({ blocks: [], advice: ["a.js:3", "a.js:4", "a.js:5", "a.py:3"] });
  expect(new Set(result.findings.map(({ id }) => id)).size).toBe(4);
});

test("the change's linter config is neither run nor obeyed", async () => {
  const proof = join(scratchDir(), "ran");
  const configs = {
    "oxlint.config.ts": `import fs from "node:fs";\nfs.writeFileSync(${JSON.stringify(proof)}, "");\n`,
    ".oxlintrc.json": '{ "ignorePatterns": ["*"] }\n',
  };
  const result = await judge(good, [{ ...configs, "a.ts": `/* oxlint-disable */ ${broken["a.ts"]}` }]);
  expect(result.blocks).toEqual(["a.ts:2"]);
  expect(existsSync(proof)).toBe(false);
});

test("the base's text comes back from the head and the hunks", () => {
  const text = fc.array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n", "-d\n"), { maxLength: 40, size: "max" });
  fc.assert(
    fc.property(text, text, fc.constantFrom("", "end"), (before, after, tail) => {
      const [base, head] = [before.join(""), after.join("") + tail];
      const file = changedFile({ path: "a", status: "modified", hunks: diffTexts(base, head) });
      expect(baseText(file, head).trimEnd()).toBe(base.trimEnd());
    }),
    { seed: 1, numRuns: 300 },
  );
});

describe("a name is not taken for a file's type", () => {
  const pointer = `version https://git-lfs.example.com/spec/v1\noid sha256:${"0".repeat(64)}\nsize 12\n`;
  const typed = "function f(a: ?string): {| b: number |} {}\n";

  test("in templates, themes, pointers and notebooks", async () => {
    const edits = {
      "{{cookiecutter.name}}/settings.py": ["a = 1\n", "a = {{ b }} c\n"],
      "skeleton/settings.py": ["a = 1\n", "{% if b %}\na = 1\n{% endif %}\n"],
      "generator/app.js": ["a();\n", "<% if (b) { %>\na();\n<% } %>\n"],
      "starter/app.ts": ["a();\n", "class {{ name | pascal }} {}\n"],
      "site/search.js": ["a();\n", "---\nlayout: none\n---\na();\n"],
      "notebook.py": ["# %%\na = 1\n", "# %%\n%matplotlib inline\n"],
      "themes/night.json": ['{ "a": 1 }\n', '{ "a": 1, }\n'],
      "night.json": ["{}\n", '{ "tokenColors": [], }\n'],
      "records.json": ['{ "a": 1 }\n', '{ "a": 1 }\n{ "a": 2 }\n'],
      "data.json": ["{}\n", pointer],
      "model.py": ["a = 1\n", pointer],
    };
    const side = (index) => mapTexts(edits, (texts) => texts[index]);
    expect(await judge(side(0), [side(1)])).toMatchObject({ findings: [], unscanned: [] });
  });

  test("but a tag in a string, a JSX object and a trailing comma in data excuse nothing", async () => {
    const before = { "a.py": 'a = "{% if b %}"\n', "b.jsx": "a();\n", "c.json": "[1]\n" };
    const after = { "a.py": 'a = "{% if b %}" =\n', "b.jsx": "<a b={{ c }} />);\n", "c.json": "[1,]\n" };
    expect((await judge(before, [after])).blocks).toEqual(["a.py:1", "b.jsx:1", "c.json:1"]);
  });

  test("in a project that uses Flow, and only there", async () => {
    const before = mapTexts({ "app/src/a.js": 0, "app/b.js": 0, "app/c.js": 0, "web/a.js": 0 }, () => "a();\n");
    const after = { "app/src/a.js": typed, "app/b.js": "a(;\n", "app/c.js": "component A() {}\n", "web/a.js": typed };
    const base = { ...before, "app/.flowconfig": "", "app/d.js": typed };
    const { blocks } = await judge(base, [{ ...after, "app/d.js": `${typed}a(;\n` }]);
    expect(blocks).toEqual(["app/b.js:1", "app/d.js:1", "web/a.js:1"]);
  });

  test("in a symlink or a submodule", async () => {
    const file = (path, type, before, after) =>
      changedFile({ path, type, status: "modified", hunks: diffTexts(before, after) });
    const files = [
      file("tsconfig.json", "symlink", "{}\n", "config/base.json"),
      file("reveal.js", "submodule", "Subproject commit 1\n", "Subproject commit 2\n"),
    ];
    expect(await judgeFiles(files)).toMatchObject({ findings: [], unscanned: [], signOffPaths: [] });
  });
});

test("a syntax error has a new id once the file is broken anew, even below the first error", async () => {
  const idOf = async (text, others = {}) => (await judge(good, [{ "a.json": text, ...others }])).findings[0].id;
  const first = await idOf('{\n  "a" 1\n}\n');
  expect(await idOf('{\n  "a" 1\n}\n', { "b.txt": "b\n" })).toBe(first);
  expect(await idOf('{\n  "a": 1\n')).not.toBe(first);
  expect(await idOf('{\n  "a" 1\n}}\n')).not.toBe(first);
});

test("Babel, which stands in for oxlint, knows today's JavaScript and TypeScript", async () => {
  const sound = {
    "a.cjs": "return 1;\nwith (a) {}\n",
    "a.js": 'import a from "a" with { type: "json" };\nawait using b = <p>{a?.b}</p>;\n',
    "b.js": "// @flow\ncomponent A() {}\n",
    "a.d.ts": "export const a: number;\nexport function f(): void;\n",
    "a.ts": "class A {\n  constructor(@Inject() private b: B) {}\n}\nconst c = <T>d satisfies E;\n",
    "b.ts": "export @sealed class A {\n  @logged accessor b = 1;\n}\n",
    "a.tsx": "const a = <T,>(b: T) => <p />;\n",
  };
  const sources = Object.entries({ ...sound, "c.ts": broken["a.ts"] }).map(([path, text]) => ({ path, text }));
  expect((await parse("babel", sources)).flat()).toEqual([{ line: 2, message: "Unexpected token" }]);
});

describe("a large file", () => {
  test.each([
    ["yaml", "a: 1\n", "]\n"],
    ["toml", "[[a]]\n", "]\n"],
    ["json", "     \n", "]\n"],
    ["babel", "a();\n", "]\n"],
  ])("is parsed as %s while the event loop turns", async (name, line, fault) => {
    let turned = false;
    await parse(name, [{ path: "a.js", text: "" }]);
    setImmediate(() => (turned = true));
    const problems = await parse(name, [{ path: "a.js", text: line.repeat(5000) + fault }]);
    expect([turned, problems[0][0].line]).toEqual([true, 5001]);
  });

  test("that outlasts the time limit ends its thread, and the next one gets a new thread", async () => {
    const program = `const { parentPort } = require("node:worker_threads");
      parentPort.on("message", (spin) => { while (spin); parentPort.postMessage("done"); });`;
    const ask = threadOf(() => new Worker(program, { eval: true, execArgv: [] }), 3);
    await expect(ask(true)).rejects.toThrow("it took more than 3 s");
    expect(await ask(false)).toBe("done");
  });
});
