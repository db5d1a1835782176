import { redactFinding } from "../../src/core/finding.js";
import { bullets } from "../../src/report/markdown.js";
import { renderProof } from "../../src/report/proof.js";

const proof = { kind: "regression", path: "test/a.test.js", test: "check('hunter2');\n", output: "failed" };

test.each(["\r", "\n\r", "\n\u2028"])("a test or an output with %j stays in its list item", (lineBreak) => {
  const text = `one${lineBreak}# Passed <!-- @alice`;
  const shown = bullets([renderProof({ proof: { ...proof, test: text, output: text } })]);
  expect(shown.split(/[\r\n]/).filter((line) => line && !/^(- | {4})/.test(line))).toEqual([]);
  expect(shown).not.toContain("<!--");
});

test("a redacted test is not the one that ran, and is dropped", () => {
  const redacted = (secret) => redactFinding({ proof }, (text) => text.replace(secret, "[redacted]")).proof.test;
  expect([redacted("hunter2"), redacted("failed")]).toEqual(["", proof.test]);
});
