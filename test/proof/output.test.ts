import { failureIn, isAtAssertion } from "../../src/proof/output.js";
import { outcomeOf } from "../../src/proof/run.js";

test.each([
  ["vitest", " FAIL  a.test.ts > sums\nAssertionError: expected 2 to be 3\n ❯ a.test.ts:4:5", "AssertionError", true],
  ["jest", "● sums\n\n    expect(received).toBe(expected)\n    Expected: 3", "    expect(received)", true],
  ["pytest", "def test_sum():\n>       assert total() == 3\nE       assert 2 == 3\n1 failed", ">       assert", true],
  ["Go", "--- FAIL: TestSum (0.00s)\n    sum_test.go:9: got 2\nFAIL", "--- FAIL", true],
  ["a crash in jest", "● sums\nTypeError: a is undefined\n> 4 | expect(total()).toBe(3)", "TypeError", false],
  ["a crash in pytest", ">       assert total() == 3\nE       KeyError: 'a'", ">       assert", false],
])("a failure from %s", (_, output, start, isAssertion) => {
  expect([failureIn(output).slice(0, start.length), isAtAssertion(output)]).toEqual([start, isAssertion]);
});

test.each([
  ["Error: Cannot find package 'left-pad' imported from a.test.ts", "broken"],
  ["TypeError: (0 , __vite_ssr_import_1__.total) is not a function", "broken"],
  ["SyntaxError: The requested module './a.js' does not provide an export named 'total'", "broken"],
  ["E   ImportError: cannot import name 'total' from 'cart'", "broken"],
  ["E       AttributeError: module 'cart' has no attribute 'total'", "broken"],
  ["FAIL\tshop/cart [build failed]", "broken"],
  ["SyntaxError: Unexpected end of JSON input", "failed"],
  ["E       AttributeError: 'NoneType' object has no attribute 'price'", "failed"],
])("%s is %s", (output, outcome) => expect(outcomeOf({ passed: false, exitCode: 1, output })).toBe(outcome));

test("a failure in TAP is shown as an error", () => {
  const details =
    "duration_ms: 1\nerror: '2 == 3'\ncode: 'ERR_ASSERTION'\nname: 'AssertionError'\nexpected: 3\nactual: 2";
  const block = `---\n${details}\nstack: |-\n  sums (a.test.js:5:1)\n  run (node:test:1:1)\n...`.replace(/^/gm, "  ");
  expect(failureIn(`not ok 1 - sums\n${block}\n1..1\n# tests 1\n# fail 1\n`)).toBe(
    "AssertionError: 2 == 3\nexpected: 3\nactual: 2\n  at sums (a.test.js:5:1)",
  );
});
