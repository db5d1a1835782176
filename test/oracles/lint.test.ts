import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { baseText } from "../../src/oracles/texts.js";
import { scratchDir } from "../support/scratch.js";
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
  expect(result).toMatchObject({ blocks: secondLines, advice: [], unscanned: [], reads: [Object.keys(good)] });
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
