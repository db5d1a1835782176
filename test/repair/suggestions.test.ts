import { applyPatch } from "diff";
import fc from "fast-check";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { deliveryOf, diffText } from "../../src/report/repair.js";

const text = fc
  .array(fc.constantFrom("a", "b", "c", "", "  d"), { minLength: 1, maxLength: 25 })
  .map((lines) => `${lines.join("\n")}\n`);

test("the suggestions, applied as GitHub applies them, give exactly the verified text, and so does the patch", () => {
  let suggested = 0;
  const property = fc.property(text, text, (before, after) => {
    fc.pre(before !== after);
    const patch = new Map([["f", after]]);
    const repairs = { repairs: [], patch, originals: new Map([["f", before]]) };
    expect(applyPatch(before, diffText(repairs))).toBe(after);

    const file = changedFile({ path: "f", status: "added", hunks: diffTexts("", before) });
    const { suggestions, unanchored } = deliveryOf(repairs, [file]);
    if (unanchored.length > 0) return;
    suggested++;
    const lines = before.split("\n");
    for (const { line, endLine, text } of suggestions.toReversed())
      lines.splice(line - 1, endLine - line + 1, ...(text ? text.split("\n") : []));
    expect(lines.join("\n")).toBe(after);
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
  expect(suggested).toBeGreaterThan(480);
});
