import { weakensTests } from "../../src/triage/tests.js";
import { added, deleted, edited, renamed } from "./changes.js";

const suite = 'test("adds", () => {\n  expect(add(1, 2)).toBe(3);\n  expect(add(0, 0)).toBe(0);\n});\n';
const rewritten = (from, to) => [edited("a.test.js", suite, suite.replace(from, to))];

test.each([
  ["a deleted suite", [deleted("a.test.js", suite)], "removes 1 test (a.test.js)"],
  ["a deleted script", [deleted("test/run.sh", "cmp a b\n")], "deletes test/run.sh"],
  ["a suite renamed out of sight", [renamed("a.test.js", "a.old.js")], "no longer a test"],
  ["a removed assertion", rewritten("  expect(add(0, 0)).toBe(0);\n", ""), "removes 1 assertion"],
  ["an assertion commented out", rewritten("expect", "// expect"), "removes 1 assertion"],
  ["an assertion that cannot fail", rewritten("add(1, 2)).toBe(3", "true).toBe(true"), "removes 1 assertion"],
  ["a skipped test", rewritten("test(", "test.skip("), "adds 1 skip"],
  ["a pytest skip", [edited("tests/a.py", "def test_a():\n", "@pytest.mark.xfail\ndef test_a():\n")], "adds 1 skip"],
  ["a Go skip", [edited("a_test.go", "\trun()\n", '\tt.Skip("slow")\n\trun()\n')], "adds 1 skip"],
  ["a Rust test ignored in its source file", [edited("src/a.rs", "#[test]\n", "#[test]\n#[ignore]\n")], "adds 1 skip"],
])("%s weakens the tests", (_, files, words) => expect(weakensTests(files)).toContain(words));

test.each([
  ["a new suite", [added("a.test.js", suite)]],
  ["a suite that moved", [deleted("a.test.js", suite), added("b.test.js", suite)]],
  ["a renamed suite", [renamed("a.test.js", "b.test.js")]],
  ["a changed expectation", rewritten("toBe(3)", "toEqual(3)")],
  ["an assertion removed from source", [edited("a.py", "assert x\nrun()\n", "run()\n")]],
  ["an unwrapped result in Rust source", [edited("src/a.rs", 'read().expect("a");\n', "read()?;\n")]],
])("%s does not", (_, files) => expect(weakensTests(files)).toBeUndefined());
