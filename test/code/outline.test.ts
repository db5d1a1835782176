import { spawnSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { declaredIn } from "../../src/code/lexical.js";
import { fullName, parseAll } from "../../src/code/source.js";
import { scratchDir } from "../support/scratch.js";

async function outline(path, text) {
  const { definitions } = (await parseAll(new Map([[path, text]]))).get(path);
  return definitions.filter(({ name }) => name).map((it) => `${fullName(it)} ${it.start}-${it.end}`);
}

test.each([
  ["a.ts", "class A {\n  #go = () => {\n    const x = 1\n  }\n}\ntype T = 1", ["A 1-5", "A.go 2-4", "T 6-6"]],
  ["a.tsx", "export const View = () => (\n  <p>it's</p>\n)", ["View 1-3"]],
  ["a.cjs", "exports.run = function () {\n}\nconst MAX = 2", ["run 1-2", "MAX 3-3"]],
  ["a.py", "class A:\n  @cached\n  def go(self):\n    x = 1\nMAX = 2", ["A 1-4", "A.go 2-4", "MAX 5-5"]],
  ["a.go", "package a\nfunc (s *Server) Go() {\n}\nconst Max = 2", ["Server.Go 2-3", "Max 4-4"]],
  ["a.rs", "impl<T> Run for A<T> {\n  fn go(&self) {\n  }\n}", ["A 1-4", "A.go 2-3"]],
  ["A.java", "class A {\n  @Override\n  int go() {\n    return 1;\n  }\n}", ["A 1-6", "A.go 2-5"]],
  ["A.cs", "class A {\n  int Go() {\n    return 1;\n  }\n}", ["A 1-5", "A.Go 2-4"]],
  ["a.c", "#define MAX 2\nstatic struct s *go(int new)\n{\n  return 0;\n}", ["MAX 1-1", "go 2-5"]],
  ["a.cpp", "const A &A::go() {\n}", ["A.go 1-2"]],
  ["a.rb", "class A\n  def go?\n    1\n  end\nend", ["A 1-5", "A.go 2-4"]],
  ["a.php", "<?php\nclass A {\n  function go() {\n  }\n}", ["A 2-5", "A.go 3-4"]],
  ["a.sh", 'go() {\n  case "$1" in a) [ "$1" == b ] ;; esac\n}', ["go 1-3"]],
  ["A.PY", "\ufeffdef go():\r\n  pass\r\n", ["go 1-2"]],
  ["broken.js", "function go() {\n}\nif (((", ["go 1-2"]],
  ["empty.py", "", []],
  ["a.lua", "function go()\nend", []],
])("the outline of %s", async (path, text, expected) => {
  expect(await outline(path, text)).toEqual(expected);
});

test("a file past the size limit is not parsed", async () => {
  expect(await outline("big.js", "function go() {}\n".repeat(60_000))).toEqual([]);
});

test.each([
  ["export const go = () => {", "go"],
  ["    async def go(self, *args):", "go"],
  ["func (s *Server) Go(w io.Writer) error {", "Go"],
  ["static struct image *load(struct ctx *c,", "load"],
  ["struct image {", "image"],
  ["struct image;", undefined],
  ["    struct image *frame = NULL;", undefined],
  ["    const local = 1", undefined],
  ["    return load(a,", undefined],
  ["  if (ready) {", undefined],
])("%j declares %s", (line, name) => {
  expect(declaredIn(line)).toBe(name);
});

test("the parser's thread runs from a copy of dist/ with no node_modules, and lets the process end", () => {
  const dist = scratchDir("dist");
  cpSync(join(import.meta.dirname, "../../dist"), dist, { recursive: true, filter: (path) => !/linters/.test(path) });
  const program = `
    const worker = new (require("node:worker_threads").Worker)("./outline-thread.js", { execArgv: [] });
    worker.once("message", ([[{ name }]]) => (console.log(name), worker.unref()));
    worker.postMessage([{ grammar: "bash", text: "run() { echo; }\\n".repeat(2000) }]);`;
  const { status, stdout } = spawnSync(process.execPath, ["-e", program], { cwd: dist, encoding: "utf8" });
  expect([status, stdout]).toEqual([0, "run\n"]);
});
