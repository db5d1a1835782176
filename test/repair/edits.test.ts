import { diffTexts } from "../../src/core/diff.js";
import { applyEdits } from "../../src/core/edits.js";
import { lineAfter, withSuggestion } from "../../src/repair/patch.js";

test.each([
  ["one CRLF elsewhere", "a;\r\nb;\nc;\nd;\n", "b;\nc;", "b;\nx;\nc;", "a;\r\nb;\nx;\nc;\nd;\n"],
  ["one CRLF inside", "a;\nb;\r\nc;\nd;\n", "a;\nb;\nc;", "a;\nb;\nx;\ny;", "a;\nb;\r\nx;\ny;\nd;\n"],
  ["one LF among CRLF", "a;\r\nb;\nc;\r\n", "\nb;\nc;", "\nb;\n$&;", "a;\r\nb;\n$&;\r\n"],
  ["only CRLF", "a;\r\nb;\r\n", "a;", "a;\nx;", "a;\r\nx;\r\nb;\r\n"],
])("an edit of a file with %s keeps each line's ending", async (_, text, search, replace, expected) => {
  const reader = { read: async () => new Map([["f", text]]) };
  expect((await applyEdits(reader, [{ path: "f", search, replace }])).get("f")).toBe(expected);
});

test("a suggestion takes the ending of the line that it replaces", () => {
  expect(withSuggestion("a\r\nb\nc\n", { line: 2 }, "x\ny")).toBe("a\r\nx\ny\nc\n");
});

test("a line is followed through a diff, unless the diff edits it", () => {
  const hunks = diffTexts("a\nb\nc\nd\ne\nf\ng\nh\n", "new\na\nB\nB\nc\nd\ne\nf\ng\nh\n");
  expect([1, 2, 3, 8].map((line) => lineAfter(hunks, line))).toEqual([2, undefined, 5, 10]);
});
