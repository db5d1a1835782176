import { changedFile } from "../../src/core/change.js";
import { carryOver } from "../../src/panel/carry-over.js";
import { token } from "../scenarios/changes.js";
import { refusal } from "../support/models.js";
import { bulk, by, file, readerOf, round } from "./harness.js";
import { clean, rechecked, remark, review, stepOf, verdict } from "./script.js";

const before = "export function priceOf(item) {\n  return item.cents;\n}\n";
const changed = "  return { amount: item.cents };";
const after = before.replace("  return item.cents;", changed);
const price = file("src/price.js", after, before);
const broken = "  return priceOf(item) * count;";
const billText = `${bulk("bill", 80)}export function bill(item, count) {\n${broken}\n}\n`;
const fixedText = billText.replace("(item) *", "(item).amount *");
const fixedBill = file("src/bill.js", fixedText, billText);
const tax = file("src/tax.js", "export const rate = 0.2;\n");
const head = (more = {}) => readerOf({ "src/price.js": after, "src/bill.js": billText, ...more });

const caller = { path: "src/bill.js", quote: broken, title: "The bill is NaN", failure: "It multiplies an object." };
const cause = { path: price.path, line: 2, quote: changed };
const breaks = { path: "src/bill.js", line: 82, quote: broken };
const raises = (more = {}, answer = verdict("confirmed", { cause })) =>
  by({ review: () => review([remark({ ...caller, ...more })]), verify: () => answer }, clean);
const callsOf = ({ calls }, step) => calls.filter((call) => stepOf(call) === step);

describe("a remark on code outside the hunks", () => {
  test("is verified with that code, and put on the changed line that causes it", async () => {
    const result = await round([tax, price], raises({ suggestion: "  return 0;" }), { reader: head() });
    expect(result.record.findings).toMatchObject([{ ...cause, breaks, votes: 3, blocking: true }]);
    expect(result.findings[0].suggestion).toBeUndefined();
    expect(callsOf(result, "verify")[0].text).toMatch(/81 export function bill[^]*"outsideDiff": true/);
  });

  test.each([
    ["CRLF and a BOM", {}, { "src/bill.js": `\uFEFF${billText.replaceAll("\n", "\r\n")}` }],
    ["a path with a prefix", { path: " ./src/bill.js" }, {}],
    ["a look-up's line number", { quote: `82 ${broken}` }, {}],
  ])("is found with %s", async (_, more, texts) => {
    expect((await round([price], raises(more), { reader: head(texts) })).findings).toMatchObject([{ breaks }]);
  });

  test.each([
    ["an invented quote", { quote: "return priceOf(item) + count;" }],
    ["an invented file", { path: "src/invoice.js" }],
    ["a path outside the repository", { path: "../bill.js" }],
    ["an empty quote", { quote: " " }],
  ])("is dropped for %s", async (_, more) => {
    const reader = head({ "../bill.js": billText });
    expect(await round([price], raises(more), { reader })).toMatchObject({ findings: [], clears: true });
  });

  test("is not dropped because the reader failed", async () => {
    const reader = { ...head(), read: () => Promise.reject(new Error("502")) };
    expect(await round([price], raises(), { reader })).toMatchObject({ clears: false });
  });

  test("is rejected where the verifier finds the defect old", async () => {
    const result = await round([price], raises({ severity: "medium" }, verdict("refuted")), { reader: head() });
    expect(result).toMatchObject({ clears: true, findings: [{ state: "rejected" }] });
  });

  test("in the same file goes to a changed line, even if the verifier invents the cause", async () => {
    const reader = head({ "src/price.js": after + billText });
    const answer = raises({ path: price.path }, verdict("confirmed", { cause: { ...cause, quote: "invented();" } }));
    const { findings } = await round([tax, price], answer, { reader });
    expect(findings).toMatchObject([{ path: price.path, line: 2, breaks: { path: price.path, line: 85 } }]);
  });

  test("that a rename breaks goes to the renamed file, and closes when the rename is undone", async () => {
    const renamed = changedFile({ path: "src/cost.js", previousPath: price.path, status: "renamed", hunks: [] });
    const { record } = await round([renamed], raises(), { reader: head() });
    expect(record.findings).toMatchObject([{ path: renamed.path, breaks, blocking: true }]);
    expect((await round([tax], clean, { previous: record, reader: head() })).clears).toBe(true);
  });

  test("does not store a secret from the lines that it quotes", async () => {
    const reader = head({ "src/bill.js": billText.replace(broken, `${broken} // ${token}`) });
    const { record } = await round([price], raises(), { reader });
    expect(record.findings).toMatchObject([{ breaks: { line: 82 } }]);
    expect(JSON.stringify(record)).not.toContain(token);
  });
});

test.each([
  ["real", breaks, breaks],
  ["invented", { ...breaks, quote: "invented();" }, undefined],
  ["in the diff", cause, undefined],
])("the verifier names what a changed line breaks, and the code is %s", async (_, named, kept) => {
  const answer = raises(cause, verdict("confirmed", { breaks: named }));
  expect((await round([price], answer, { reader: head() })).findings[0].breaks).toEqual(kept);
});

describe.each(["high", "medium"])("after a push, a %s finding on broken code", (severity) => {
  const first = async (files = [price]) => (await round(files, raises({ severity }), { reader: head() })).record;
  const stands = by({ recheck: () => rechecked(false) }, clean);
  const open = { state: "open", severity, blocking: severity === "high" };

  test("stays open, is re-checked with that code, and follows it", async () => {
    const reader = head({ "src/bill.js": `// Bills.\n${billText}` });
    const result = await round([price, tax], stands, { previous: await first(), reader });
    expect(result.findings).toMatchObject([{ ...open, breaks: { line: 83 } }]);
    expect(callsOf(result, "recheck")[0].text).toContain(`83 ${broken}`);
  });

  test("closes when the cause is reverted: by a re-check, or with none if nothing is left", async () => {
    const previous = await first([price, tax]);
    const silent = by({ recheck: () => refusal() }, clean);
    expect((await round([tax], silent, { previous, reader: head() })).findings).toMatchObject([open]);
    expect((await round([tax], clean, { previous, reader: head() })).findings).toMatchObject([{ state: "fixed" }]);
    expect(carryOver(previous, { files: [] }, []).findings).toMatchObject([{ state: "fixed" }]);
  });

  test("closes when the caller is fixed, and returns when that is undone", async () => {
    const reader = head({ "src/bill.js": fixedText });
    const { record } = await round([price, fixedBill], clean, { previous: await first(), reader });
    expect(record.findings).toMatchObject([{ state: "fixed" }]);
    expect(carryOver(record, { files: [price, fixedBill] }, [price, fixedBill]).findings).toEqual(record.findings);
    expect(carryOver(record, { files: [price] }, [price]).findings).toMatchObject([open]);
  });

  test("closes on request once the base branch has fixed the caller", async () => {
    const more = { previous: await first(), reader: head({ "src/bill.js": fixedText }), reread: true };
    expect((await round([price], clean, more)).findings).toMatchObject([{ state: "fixed" }]);
  });
});

describe("evidence", () => {
  const reader = head({ "src/rates.js": "export const vat = 0.19;\n", "src/big.js": bulk("big", 3000) });
  const verifierSees = async (review) => {
    const result = await round([price], by({ review, verify: () => verdict("confirmed") }, clean), { reader });
    return { ...result, text: callsOf(result, "verify")[0].text };
  };

  test("the verifier and a later re-check get what the critic fetched and cited, from the files", async () => {
    const cited = remark({ ...caller, ...cause, evidence: ["src/bill.js:82 always throws", "it always throws"] });
    const { text, record } = await verifierSees((call) =>
      call.text.includes("you asked for") ? review([cited]) : review([], ["src/rates.js"]),
    );
    const later = await round([price, tax], clean, { previous: record, reader });
    for (const prompt of [text, callsOf(later, "recheck")[0].text]) {
      expect(prompt).toContain(broken);
      expect(prompt).toContain("vat = 0.19");
      expect(prompt).not.toContain("always throws");
    }
  });

  test("no line is shown twice", async () => {
    const evidence = ["src/bill.js:82", "src/bill.js:80-83", "bill", "src/price.js"];
    const { text } = await verifierSees(() => review([remark({ ...caller, ...cause, evidence })]));
    expect([text.split(broken).length, text.split("function priceOf").length]).toEqual([2, 2]);
  });

  test("it is bounded", async () => {
    const evidence = Array.from({ length: 15 }, (_, index) => `src/big.js:${index * 200 + 1}-${index * 200 + 200}`);
    const { text } = await verifierSees(() => review([remark({ ...caller, ...cause, evidence })]));
    expect(text).toContain("big10 =");
    expect(text.length).toBeLessThan(32_000);
  });
});
