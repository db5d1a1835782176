import { emptyPanelRecord } from "../../src/core/panel-record.js";
import { autonomyOf, coverageOf } from "../../src/gate/autonomy.js";

const triage = { fired: true, risk: 0.4, reasons: [], impact: 0.2, importance: 0, priority: 0 };
const coverage = { share: 1, unreadCount: 0, unread: [] };
const finding = (severity, more = {}) => ({ id: "a1", severity, state: "open", blocking: false, ...more });
const confirmed = { ruling: { outcome: "confirmed" } };
const judge = (findings, more = {}) =>
  autonomyOf({ coverage, record: { ...emptyPanelRecord, findings }, triage, dismissed: new Set(), ...more });

test("a covered, clean change clears unless it is very risky", () => {
  expect(judge([])).toMatchObject({ clears: true, score: 0.91 });
  expect(judge([], { triage: { ...triage, risk: 0.8 } })).toMatchObject({ clears: true, score: 0.85 });
  expect(judge([], { triage: { ...triage, risk: 0.82 } })).toMatchObject({
    clears: false,
    why: "The model review leaves too much doubt (a risk of 0.82 out of 1): its confidence is 0.84, and 0.85 is needed.",
  });
});

test("a few minor findings cost nothing, and many do", () => {
  expect(judge(Array(3).fill(finding("medium", confirmed))).score).toBe(0.91);
  expect(judge(Array(10).fill(finding("medium", confirmed))).clears).toBe(false);
});

test("a contested high finding is a majority with two votes and a split with one, and neither is covered", () => {
  const contested = (votes) => judge([finding("high", { votes, ruling: { outcome: "contested" } })]);
  expect(contested(2)).toMatchObject({ covered: false, factors: { certainty: 0.35 } });
  expect(contested(1)).toMatchObject({ covered: false, factors: { certainty: 0.2 } });
});

test("dismissed, fixed and rejected findings count for nothing", () => {
  const closed = [finding("high", { id: "b", state: "fixed" }), finding("high", { id: "c", state: "rejected" })];
  expect(judge([finding("high"), ...closed], { dismissed: new Set(["a1"]) })).toEqual(judge([]));
});

test("one unread line in a thousand is not covered, whatever the score", () => {
  const files = [
    { key: "k1", path: "big.js", additions: 999, deletions: 0 },
    { key: "k2", path: "small.js", additions: 0, deletions: 1 },
  ];
  const partial = coverageOf(files, { ...emptyPanelRecord, read: ["k1"] });
  expect(partial).toEqual({ share: 0.999, unreadCount: 1, unread: ["small.js"] });
  expect(judge([], { coverage: partial })).toMatchObject({ score: 0.9, covered: false, clears: false });
});
