import { posix } from "node:path";
import { currentProof, type Finding } from "../core/finding.js";
import { code, codeBlock } from "../text/escape.js";
import { folded, paragraphs } from "./markdown.js";

export const proofLabels = { regression: "proven regression", reproduced: "reproduced" };

export const proofClaims = {
  regression: "Proven regression: this test fails with the change, and passes without it",
  reproduced: "Reproduced: this test fails on the new code",
};

export function renderProof(finding: Finding): string {
  const proof = currentProof(finding);
  if (!proof) return "";
  const { kind, path, test, output } = proof;
  const language = /^\.(\w+)$/.exec(posix.extname(path))?.[1];
  const body = paragraphs(
    `A model wrote ${code(path)}:`,
    codeBlock(test.trimEnd(), language),
    "It gives:",
    codeBlock(output, "text"),
  );
  // A full ledger keeps only the kind.
  return test && folded(proofClaims[kind], body);
}
