import { setTimeout } from "node:timers/promises";
import { emptyPanelRecord } from "../../src/core/panel-record.js";
import { carryOver } from "../../src/panel/carry-over.js";
import { refusal } from "../support/models.js";
import { bug, by, calm, cart, cartText, defect, file, human, round } from "./harness.js";
import { clean, findsDefect, rechecked, remark, review, verdict } from "./script.js";

const tax = file("src/tax.js", "export const rate = 0.2;\n");
const moved = file("src/cart.js", `// The cart.\n\n${cartText}`);
const cured = file("src/cart.js", cartText.replace(" - 1", ""));
const reworded = { ...defect, title: "Mean comes out short", failure: "Shoppers see one less." };

const citesTax = (call) => rechecked(call.text.includes("rate = 0.2"), null, { path: tax.path, quote: "rate = 0.2" });

async function blocked(more = {}) {
  const { record, findings } = await round([cart], findsDefect({ ...defect, ...more }));
  return { previous: record, id: findings[0].id };
}

test("an unchanged patch costs nothing, unless it is read again on request", async () => {
  const { previous } = await blocked();
  expect(await round([cart], clean, { previous })).toMatchObject({ calls: [], findings: [{ blocking: true }] });
  const again = await round([cart], clean, { previous, reread: true });
  expect(again).toMatchObject({ steps: ["review", "review", "review"], findings: [{ blocking: true }] });
});

test("a push pays only for the files whose patch changed, and old keys are dropped", async () => {
  const { record: previous } = await round([cart, tax], clean);
  const { calls, record } = await round([moved, tax], clean, { previous });
  expect(calls.map(({ text }) => text.includes("rate = 0.2"))).toEqual([false, false, false]);
  expect(record.read).toEqual([tax.key, moved.key]);
});

test("an open finding follows its lines and absorbs a repeat in other words", async () => {
  const { previous, id } = await blocked({ suggestion: "  return 0;" });
  const answer = by({ recheck: () => rechecked(false) }, findsDefect(reworded));
  const { findings, steps } = await round([moved], answer, { previous });
  expect(findings).toMatchObject([{ id, line: 5, blocking: true, suggestion: "  return 0;" }]);
  expect(steps).not.toContain("verify");
});

test("a partial fix keeps the finding's id and loses its suggestion", async () => {
  const { previous, id } = await blocked({ suggestion: "  return 0;" });
  const partly = "  return total / items.length - 0.5;";
  const answer = by({ recheck: () => rechecked(false, partly) }, findsDefect({ ...defect, quote: partly }));
  const { findings } = await round([file(cart.path, cartText.replace(bug, partly))], answer, { previous });
  expect(findings).toMatchObject([{ id, quote: partly, blocking: true, suggestion: undefined }]);
});

test("a fix closes the finding, and the defect's return reopens it", async () => {
  const { previous, id } = await blocked();
  const fixed = await round([cured], findsDefect(defect), { previous });
  expect(fixed).toMatchObject({ clears: true, findings: [{ id, state: "fixed", blocking: false }] });
  const back = await round([moved], findsDefect(defect), { previous: fixed.record });
  expect(back.findings).toMatchObject([{ id, state: "open", blocking: true }]);
});

test("the fix may be in another file", async () => {
  const { previous } = await blocked();
  expect((await round([cart, tax], by({ recheck: citesTax }, clean), { previous })).findings).toMatchObject([
    { state: "fixed" },
  ]);
});

test("a fix in another file that is reverted reopens the finding", async () => {
  const { previous, id } = await blocked();
  const answer = by({ recheck: citesTax }, clean);
  const { record } = await round([cart, tax], answer, { previous });
  expect(record.findings).toMatchObject([{ state: "fixed" }]);
  for (const files of [[cart], [cart, file(tax.path, "export const rate = 0;\n")]])
    expect((await round(files, answer, { previous: record })).findings).toMatchObject([{ id, blocking: true }]);
});

test("a file that leaves the change and returns, with no round between, must be read again", async () => {
  const { record } = await round([cart, tax], findsDefect(defect));
  const previous = carryOver(record, { files: [tax] }, [tax]);
  expect(previous).toMatchObject({ read: [tax.key], findings: [{ state: "fixed" }] });
  const back = await round([cart, tax], by({ recheck: () => rechecked(false) }, clean), { previous });
  expect(back.findings).toMatchObject([{ blocking: true }]);
});

test("a failed re-check leaves the finding open, and the next round tries again", async () => {
  const { previous } = await blocked();
  const failed = await round([cured], by({ recheck: () => refusal() }, clean), { previous });
  expect(failed.findings).toMatchObject([{ state: "open", blocking: true }]);
  expect(await round([cured], clean, { previous: failed.record })).toMatchObject({ steps: ["recheck"], clears: true });
});

test("the author's own brand cannot close a blocking finding", async () => {
  const { previous } = await blocked();
  const more = { previous, authorship: { ...human, brands: ["openai"] }, vendors: ["openai"] };
  expect((await round([cured], clean, more)).findings).toMatchObject([{ blocking: true }]);
});

test("a finding whose file left the change closes with no call", async () => {
  const { record: previous } = await round([cart, tax], findsDefect(defect));
  expect(await round([tax], clean, { previous })).toMatchObject({ calls: [], findings: [{ state: "fixed" }] });
});

test("a finding recovered from a review, with no quote, is re-checked and not raised twice", async () => {
  const [{ id, source, path, line, severity, title }] = (await blocked()).previous.findings;
  const recovered = { id, source, path, line, severity, title, detail: "", blocking: true, state: "open" };
  const previous = { ...emptyPanelRecord, findings: [recovered] };
  expect((await round([cart], findsDefect(defect), { previous })).findings).toMatchObject([{ id, blocking: true }]);
  expect((await round([cured], findsDefect(defect), { previous })).clears).toBe(true);
});

test("a dismissed finding stays dismissed when it is raised in other words", async () => {
  const { previous, id } = await blocked();
  const result = await round([moved], findsDefect(reworded), { previous, dismissed: new Set([id]) });
  expect(result).toMatchObject({ clears: true, findings: [{ id }], steps: ["review", "review", "review"] });
});

test("dismissing a minor finding does not hide a high one on the same line", async () => {
  const { previous, id } = await blocked({ severity: "low" });
  const { findings } = await round([moved], findsDefect(reworded), { previous, dismissed: new Set([id]) });
  expect(findings.filter((finding) => finding.id !== id)).toMatchObject([{ blocking: true }]);
});

test("a rejected finding is verified again only when it is high or more critics raise it", async () => {
  const lone = (more) => (call) => review(call.vendor === "openai" ? [remark({ ...defect, ...more })] : []);
  const first = await round(
    [cart],
    by({ review: lone() }, () => verdict("refuted")),
  );
  const previous = first.record;
  const same = await round([moved], by({ review: lone({ title: "Mean is short", severity: "medium" }) }, clean), {
    previous,
  });
  expect(same).toMatchObject({ steps: ["review", "review", "review"], findings: [{ state: "rejected" }] });
  const all = await round([moved], findsDefect(defect), { previous });
  expect(all.findings).toMatchObject([{ id: first.findings[0].id, blocking: true }]);
});

test("a round whose reservation fails throws once, and leaves no re-check to fail unheard", async () => {
  const { record } = await round([cart], findsDefect(defect));
  const unheard = [];
  const listen = (error) => unheard.push(error);
  process.on("unhandledRejection", listen);
  const budget = { ask: () => Promise.reject(new Error("Not saved")) };
  await expect(round([moved], clean, { previous: record, budget, triage: { ...calm, fired: false } })).rejects.toThrow(
    "Not saved",
  );
  await setTimeout(200);
  process.off("unhandledRejection", listen);
  expect(unheard).toEqual([]);
});
