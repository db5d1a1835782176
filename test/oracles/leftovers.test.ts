import { judge } from "./support.js";

const conflict = `${"<".repeat(7)} HEAD\nours\n${"=".repeat(7)}\ntheirs\n${">".repeat(7)} topic\n`;
const override = String.fromCodePoint(0x202e);

test("a conflict blocks once, as does half of one, in any kind of file", async () => {
  const files = { "a.go": conflict, "b.md": conflict.replaceAll("\n", "\r\n"), "c.txt": conflict.slice(13) };
  expect((await judge({}, [files])).blocks).toEqual(["a.go:1", "b.md:1", "c.txt:4"]);
});

test("underlines are not markers, and markers that docs and tests quote do not block", async () => {
  const files = {
    "a.rst": "Changes\n=======\n\nOptions\n>>>>>>>\n",
    "b.md": `\`\`\`\n${conflict}\`\`\`\n`,
    "test_merge.py": `text = """\n${conflict}"""\n`,
    "testdata/c.txt": conflict,
  };
  expect((await judge({}, [files])).blocks).toEqual([]);
});

test("a focused test blocks, with a suggestion that drops the focus", async () => {
  const text = '  it.only("a", f);\ndescribe.only.each([1])("b", f);\nfit("c", f);\n';
  const { findings } = await judge({}, [{ "a.test.ts": text, "a_spec.rb": 'fit "d" do\nend\n' }]);
  expect(findings.every(({ blocking }) => blocking)).toBe(true);
  expect(findings.map(({ suggestion }) => suggestion).sort()).toEqual([
    '  it("a", f);',
    'describe.each([1])("b", f);',
    'it "d" do',
    'it("c", f);',
  ]);
});

test("comments, strings and look-alikes are not focused tests, even when they open above the hunk", async () => {
  const opening = `/*\n${"filler\n".repeat(9)}`;
  const lookalikes =
    '// it.only("a")\nx = "it.only(";\ny = `\nit.only("a")\n`;\nmodel.fit("a");\nquery.test.only(1);\n';
  const after = { "a.test.js": `${opening}it.only("a", f);\n*/\n`, "b.test.js": lookalikes, "README.md": "it.only(\n" };
  expect((await judge({ "a.test.js": `${opening}*/\n` }, [after])).findings).toEqual([]);
});

test("a backtick in a regular expression does not hide what follows", async () => {
  expect((await judge({}, [{ "a.test.js": 'a = /`/;\nit.only("a", f);\n' }])).blocks).toEqual(["a.test.js:2"]);
});

test("a Lean sorry blocks in a proof only", async () => {
  const text = '-- sorry\n/- so\nsorry -/\ndef a := "sorry"\ndef not_sorry := 1\ntheorem t (h\' : p) : q := by sorry\n';
  expect((await judge({}, [{ "A.lean": text }])).blocks).toEqual(["A.lean:6"]);
});

test("turning off Lean's warning of a sorry blocks, as it would hide an unfinished proof", async () => {
  const files = {
    "A.lean": "set_option warn.sorry false in\ntheorem t : p := by admit\n",
    "B.lean": "set_option warn.sorry\n  false\n",
    "C.lean": "-- set_option warn.sorry false\nset_option warn.sorry true\n",
    "lakefile.lean": "package a where\n  leanOptions := #[⟨`warn.sorry, false⟩]\n",
    "lakefile.toml": "[leanOptions]\nwarn.sorry = false\n# warn.sorry = false\n",
  };
  const { blocks } = await judge({}, [files]);
  expect(blocks.sort()).toEqual(["A.lean:1", "B.lean:1", "lakefile.lean:2", "lakefile.toml:2"]);
});

test("a bidirectional control blocks in code, but not in right-to-left text or translations", async () => {
  const files = { "a.c": `/* ${override} */\n`, "b.c": `s = "${override}שלום";\n`, "he.json": `"${override}"\n` };
  const result = await judge({}, [files]);
  expect(result.blocks).toEqual(["a.c:1"]);
  expect(result.findings[0].quote).toBe("/* <U+202E> */");
});

test("ids survive moved lines and differ between equal lines", async () => {
  const twice = 'it.only("a", f);\n'.repeat(2);
  const ids = async (text) => (await judge({}, [{ "a.test.js": text }])).findings.map(({ id }) => id);
  const first = await ids(twice);
  expect(new Set(first).size).toBe(2);
  expect(await ids(`\n\n${twice}`)).toEqual(first);
});

test("past a hundred blocking findings the rest are counted, so dismissing the hundred does not pass", async () => {
  const result = await judge({}, [{ "a.txt": conflict.repeat(103) }]);
  expect(result.findings).toHaveLength(100);
  expect(result.moreBlocking).toBe(3);
  expect(result.unscanned).toEqual(["3 blocking findings past the first 100"]);
});

test("a conflict that a document quotes is advice, whatever the document is for", async () => {
  const fenced = `Resolve this:\n\n\`\`\`text\n${conflict}\`\`\`\n`;
  const files = {
    "AGENTS.md": fenced,
    "prompts/merge.md": fenced,
    "guide.mdx": `\`\`\`\`md\n\`\`\`\n${conflict}\`\`\`\n\`\`\`\`\n`,
    "guide.adoc": `Title\n-----\n\n[source]\n----\n${conflict}----\n`,
    "notes.org": `#+begin_src diff\n${conflict}#+end_src\n`,
    "page.html": `<pre>\n${conflict}</pre>\n`,
    "prompt.py": `text = """\n${conflict.replace("HEAD", "SEARCH").replace("topic", "REPLACE")}"""\n`,
    "merge_spec.rb": `text = <<~TEXT\n${conflict}TEXT\n`,
    "src/merge.rs": `#[cfg(test)]\nconst A: &str = "\\\n${conflict}";\n`,
  };
  const { blocks, advice } = await judge({}, [files]);
  expect([blocks, advice.length]).toEqual([[], 9]);
});

test("a conflict after a quotation, or one that only starts in it, blocks", async () => {
  const files = {
    "AGENTS.md": `\`\`\`\na\n\`\`\`\n${conflict}`,
    "a.adoc": `Title\n-----\n${conflict}`,
    "b.adoc": `----\na\n----\n\n${conflict}`,
    "b.md": `\`\`\`\n${conflict.replace("ours", "```")}`,
  };
  expect((await judge({}, [files])).blocks).toEqual(["a.adoc:3", "AGENTS.md:4", "b.adoc:5", "b.md:2"]);
});

test.each([
  ["a.txt", conflict, conflict.replace("ours", "other")],
  ["A.lean", "theorem a : p := by\n  sorry\n", "theorem b : q := by\n  sorry\n"],
  ["a.test.js", 'it.only(\n"a", f);\n', 'it.only(\n"b", f);\n'],
])("in %s, another leftover on an equal line has another id", async (path, one, other) => {
  const idOf = async (text) => (await judge({}, [{ [path]: text }])).findings[0].id;
  expect(await idOf(one)).not.toBe(await idOf(other));
});
