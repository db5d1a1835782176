import colors from "picocolors";
import { judge } from "../../src/gate/judge.js";
import { renderInlineFinding } from "../../src/report/finding.js";
import { jsonReport, sarifReport } from "../../src/report/json.js";
import { renderSummary } from "../../src/report/summary.js";
import { renderReport } from "../../src/report/terminal.js";
import { input, panelFound } from "../gate/input.js";

const breaks = { path: "src/b (old).js", line: 12, quote: "check(session)" };
const duplicates = [{ path: "src/a.js", line: 9, title: "Fresh sessions fail" }];
const { report } = judge(input({ ledger: { panel: panelFound({ breaks, duplicates }) } }));

test("the code that a finding breaks is linked in the summary and the inline comment", () => {
  const link = "Breaks [`src/b (old).js:12`](repo/blob/head/src/b%20%28old%29.js#L12).";
  expect(renderSummary(report, { url: "repo/pull/1", required: true, room: 65_000 })).toContain(link);
  expect(renderInlineFinding(report.findings[0], true, "repo/blob/head")).toContain(link);
});

test("it is named in the terminal, JSON and SARIF", () => {
  const text = renderReport(report, "a branch", colors.createColors(false));
  expect(text).toContain("Breaks src/b (old).js:12. The same cause shows at src/a.js:9.");
  expect(jsonReport(report).findings[0].breaks).toEqual({ path: breaks.path, line: 12 });
  const [result] = sarifReport(report, []).runs[0].results;
  expect(result.relatedLocations).toMatchObject([{ physicalLocation: { region: { startLine: 12 } } }]);
});
