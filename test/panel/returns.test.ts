import { Config } from "../../src/config/schema.js";
import { emptyPanelRecord } from "../../src/core/panel-record.js";
import { summarizeDiff } from "../../src/engine/summarize.js";
import { emptyLedger } from "../../src/ledger/ledger.js";
import { finding } from "../gate/input.js";
import { file } from "./harness.js";

test("a removed check, whose fix in another file is undone, goes to the panel though the scout has read all that is left", () => {
  const quote = "  if (!items) return 0;";
  const before = `export function count(items) {\n${quote}\n  return items.length;\n}\n`;
  const count = file("src/count.js", before.replace(`${quote}\n`, ""), before);
  const cured = finding({ source: "panel", path: count.path, line: 2, quote, state: "fixed", blocking: false });
  const panel = {
    ...emptyPanelRecord,
    findings: [cured],
    cures: { [cured.id]: [count.key, "the patch with the fix"] },
    scout: { read: [count.key], flagged: [], alone: true },
  };
  const scanResult = {
    head: "head",
    change: { files: [count], commits: [], steps: [], gaps: [] },
    intent: { title: "Count", body: "", author: "mona", branch: "count", baseBranch: "main" },
    findings: [],
    signOffPaths: [],
    unscanned: [],
    redact: (text) => text,
  };
  const isFired = (panel) =>
    summarizeDiff(scanResult, Config.parse({}), { ...emptyLedger, panel }).summary.triage.fired;
  expect([isFired({ ...panel, findings: [] }), isFired(panel)]).toEqual([false, true]);
});
