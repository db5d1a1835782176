import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { ConvergeError } from "../../src/core/errors.js";
import { parseSarif, reportFindings } from "../../src/oracles/reports.js";

const files = [changedFile({ path: "a.js", status: "modified", hunks: diffTexts("a\nc\n", "a\nb\nc\n") })];
const report = (facts) => ({ tool: "eslint", path: "a.js", line: 2, level: "error", message: "Bad", ...facts });
const found = (...reports) => reportFindings(reports.map(report), files).map(({ line, blocking }) => [line, blocking]);

test("an error on an added line blocks, a warning there is advice, and other lines do not count", () => {
  expect(found({})).toEqual([[2, true]]);
  expect(found({ level: "warning" })).toEqual([[2, false]]);
  expect(found({ line: 1, endLine: 3 })).toEqual([[2, true]]);
  expect(found({ line: 1 }, { path: "b.js" })).toEqual([]);
});

test("what several jobs report is said once, at its worst level", () => {
  expect(found({ tool: "node 20" }, { tool: "node 24" }, { level: "warning" })).toEqual([[2, true]]);
});

const result = (uri, facts = {}) => ({
  ruleId: "r",
  message: { text: "Bad" },
  locations: [{ physicalLocation: { artifactLocation: uri.length ? { uri } : uri, region: { startLine: 2 } } }],
  ...facts,
});
const sarif = (results, run = {}) => JSON.stringify({ runs: [{ tool: { driver: { name: "t" } }, results, ...run }] });

test("SARIF paths become relative to the checkout however the tool wrote them", () => {
  const run = {
    originalUriBaseIds: { SRC: { uri: "file:///ci/src/" } },
    artifacts: [{ location: { uri: "src/a b.js" } }],
  };
  const uris = [
    "file:///ci/src/a%20b.js",
    "./src/a b.js",
    "/ci/src/a b.js",
    { uri: "a b.js", uriBaseId: "SRC" },
    { index: 0 },
  ];
  const text = sarif(
    uris.map((uri) => result(uri)),
    run,
  );
  expect(parseSarif(`\ufeff${text}`, "/ci").map(({ path }) => path)).toEqual(uris.map(() => "src/a b.js"));
  expect(parseSarif(sarif([result("file:///d:/ci/src/a.js")]), "D:\\ci")[0].path).toBe("src/a.js");
});

test("a SARIF level falls back to the rule's, and notes, passes and suppressed results are left out", () => {
  const tool = { driver: { name: "t", rules: [{ id: "r", defaultConfiguration: { level: "error" } }] } };
  const variants = [
    {},
    { ruleId: "other" },
    { level: "note" },
    { kind: "pass" },
    { suppressions: [{ kind: "inSource" }] },
  ];
  const text = sarif(
    variants.map((facts) => result("a.js", facts)),
    { tool },
  );
  expect(parseSarif(text, "/ci").map(({ level }) => level)).toEqual(["error", "warning"]);
});

test.each(["", "<html>", "[]", '{"runs": [{}]}'])("%j is refused as SARIF, with the cause", (text) => {
  expect(() => parseSarif(text, "/ci")).toThrow(ConvergeError);
});
