import { applyPatch } from "diff";
import fc from "fast-check";
import { addedLines, canAnchor, changedFile } from "../../src/core/change.js";
import { diffLargeTexts, diffTexts } from "../../src/core/diff.js";
import { readChange } from "../../src/git/change.js";
import { makeRepo } from "../support/repo.js";

const line = fc.constantFrom(
  "a",
  "b",
  "c",
  "",
  "+",
  "-- x",
  "@@ -1 +1 @@",
  "diff --git a/x b/x",
  "\\ No newline",
  "d\r",
  "commit 0",
);
const text = fc
  .tuple(fc.array(line, { maxLength: 30 }), fc.constantFrom("", "\n"))
  .map(([lines, end]) => lines.join("\n") + end);

test("whatever the text, git's diff gives each added line its true number, and GitHub's rule for anchors", async () => {
  const pairs = fc.sample(fc.tuple(text, text), { seed: 3, numRuns: 200 });
  const names = ["plain", 'with "quotes"', "späce and\ttab", "a/b"];
  const pathOf = (index) => `${names[index % names.length]} ${index}.txt`;
  const side = (which) => Object.fromEntries(pairs.map((pair, index) => [pathOf(index), `${index}\n${pair[which]}`]));
  const repo = makeRepo(side(0));
  repo.commit(side(1));
  const { files } = await readChange(repo.dir, "HEAD~", "HEAD");

  expect(files).toHaveLength(pairs.filter(([before, after]) => before !== after).length);
  for (const file of files) {
    const lines = side(1)[file.path].split("\n");
    for (const added of addedLines(file)) {
      expect(lines[added.line - 1]).toBe(added.text);
      expect(canAnchor(files, file.path, added.line)).toBe(true);
    }
    const [first, second] = file.hunks;
    if (second) expect(canAnchor(files, file.path, first.newStart, second.newStart)).toBe(false);
    expect([canAnchor(files, file.path, 0), canAnchor(files, file.path, lines.length + 1)]).toEqual([false, false]);
  }
});

test("a file that is rewritten past the diff's limit still has every new line scanned", () => {
  const [before, after] = ["old", "new"].map((word) =>
    Array.from({ length: 5000 }, (_, n) => `${word} ${n}\n`).join(""),
  );
  const hunks = diffTexts(before, after);
  expect(applyPatch(before, { hunks })).toBe(after);
  expect(addedLines(changedFile({ path: "a", status: "modified", hunks }))).toHaveLength(5000);
});

test("a large diff that is made in steps is the same diff", async () => {
  const before = Array.from({ length: 20_000 }, (_, n) => `line ${n}\n`).join("");
  for (const after of [before.replaceAll("000\n", "\n"), before + "new\n".repeat(5000)])
    expect(await diffLargeTexts(before, after)).toEqual(diffTexts(before, after));
});
