import { carryOver } from "../../src/panel/carry-over.js";
import { refusal } from "../support/models.js";
import { bug, by, cart, cartText, defect, file, round } from "./harness.js";
import { clean, findsDefect, rechecked, stepOf } from "./script.js";

const mathBefore = "export function mean(items) {\n  return 0;\n}\n";
const math = (line) => file("src/math.js", mathBefore.replace("  return 0;", line), mathBefore);
const tax = file("src/tax.js", "// Rates.\nexport const rate = 0.2;\n");
const cure = { path: tax.path, quote: "export const rate = 0.2;" };
const cites = (cited = cure) => by({ recheck: () => rechecked(true, null, cited) }, clean);
const rechecks = ({ calls }) => calls.filter((call) => stepOf(call) === "recheck");
const follow = (record, files) => carryOver(record, { files }, files);
const { record: previous } = await round([cart], findsDefect(defect));

describe("a blocking finding follows its line", () => {
  test.each([
    ["to a file that existed", [math(bug)]],
    ["while its own file stays in the change", [file(cart.path, "export * from './math.js';\n"), math(bug)]],
    ["when it is wrapped anew", [math("  return total /\n    items.length-1;")]],
  ])("%s", (_, files) => {
    expect(follow(previous, files).findings).toMatchObject([{ path: "src/math.js", state: "open", blocking: true }]);
  });

  test("to a file that no critic reads", () => {
    const files = [file("vendor/cart.js", cartText)];
    expect(carryOver(previous, { files }, []).findings).toMatchObject([{ path: "vendor/cart.js", blocking: true }]);
  });

  test("when it is reworded on the way, by a re-check", async () => {
    const reworded = "  return sum(xs) / xs.length - 1;";
    const files = [math(reworded)];
    expect(follow(previous, files).findings).toMatchObject([{ blocking: true }]);
    const { findings } = await round(files, by({ recheck: () => rechecked(false, reworded) }, clean), { previous });
    expect(findings).toMatchObject([{ path: "src/math.js", line: 2, blocking: true }]);
  });

  test("and one whose file left is not closed by a re-check that failed, only by one that answers", async () => {
    const { record } = await round([tax], by({ recheck: () => refusal() }, clean), { previous });
    expect(follow(record, [tax]).findings).toMatchObject([{ blocking: true }]);
    expect((await round([tax], clean, { previous: record })).clears).toBe(true);
    expect(follow(record, []).findings).toMatchObject([{ state: "fixed" }]);
  });
});

describe("a finding whose code is unchanged", () => {
  test("closes when two brands cite a fix", async () => {
    const result = await round([cart, tax], cites(), { previous });
    expect(result).toMatchObject({ clears: true, findings: [{ state: "fixed" }] });
    expect(new Set(rechecks(result).map(({ vendor }) => vendor)).size).toBe(2);
  });

  test.each([
    ["the second disagrees", rechecked(false)],
    ["no other answers", refusal()],
    ["no other cites a cure", rechecked(true)],
  ])("stays when one cites a fix and %s", async (_, other) => {
    const answers = [rechecked(true, null, cure)];
    const { findings } = await round([cart, tax], by({ recheck: () => answers.shift() ?? other }, clean), { previous });
    expect(findings).toMatchObject([{ state: "open", blocking: true }]);
  });

  test.each([
    ["code that is not there", { ...cure, quote: "if (!items.length) return 0;" }],
    ["a file that did not change", { ...cure, path: "src/other.js" }],
    ["a comment", { ...cure, quote: "// Rates." }],
    ["the line at fault", defect],
    ["a line that the change left alone", { path: "src/math.js", quote: "export function mean(items) {" }],
    ["a brace", { path: cart.path, quote: "}" }],
  ])("stays when every model cites %s", async (_, cited) => {
    const { findings, notes } = await round([cart, tax, math("  return 1;")], cites(cited), { previous });
    expect(findings).toMatchObject([{ blocking: true }]);
    expect(notes).toContain("a maintainer can dismiss it");
  });

  test.each([`${bug} // This is fine.`, "  return total/items.length-1;"])(
    "counts as unchanged as %j",
    async (quote) => {
      const files = [file(cart.path, cartText.replace(bug, quote))];
      const { findings } = await round(files, cites({ path: cart.path, quote }), { previous });
      expect(findings).toMatchObject([{ blocking: true }]);
    },
  );

  test("closes with one brand, on two blind answers in different stances", async () => {
    const result = await round([cart, tax], cites(), { previous, vendors: ["openai"] });
    expect(result.clears).toBe(true);
    expect(new Set(rechecks(result).map(({ text }) => text)).size).toBe(2);
  });

  test("stays closed while its fix is untouched, and reopens if that changes and no model answers", async () => {
    const { record } = await round([cart, tax], cites(), { previous });
    const silent = by({ recheck: () => refusal() }, clean);
    expect((await round([cart, tax, math("  return 1;")], silent, { previous: record })).clears).toBe(true);
    const undone = await round([cart, file(tax.path, "export const rate = 0;\n")], silent, { previous: record });
    expect(undone.findings).toMatchObject([{ state: "open", blocking: true }]);
  });
});

test("a line that was changed takes one re-check", async () => {
  const result = await round([file(cart.path, cartText.replace(" - 1", ""))], clean, { previous });
  expect(result.clears).toBe(true);
  expect(rechecks(result)).toHaveLength(1);
});
