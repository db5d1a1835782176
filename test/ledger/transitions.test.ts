import * as to from "../../src/ledger/ledger.js";
import { ago, finding, head, hold, input, minor, now, panelFound, signOff } from "../gate/input.js";

const { diffSummary } = input();
const usage = { modelCalls: 1, inputTokens: 100, outputTokens: 10 };
const dismissal = (id) => ({ id, by: "bob", reason: "By design", major: true });

/** A row gives the fields before, the transition, and every field that it changes. */
function check(_, fields, transition, changed) {
  const before = { ...to.emptyLedger, ...fields };
  const copy = JSON.stringify(before);
  expect(transition(before)).toEqual({ ...before, ...changed });
  expect(JSON.stringify(before)).toBe(copy);
}

describe("moving to a head", () => {
  const current = { waits: { G3: ago(5) }, mergeable: "yes", commands: [finding({ id: "command" })] };
  const known = {
    heads: [head()],
    current,
    holds: [hold("bob")],
    dismissals: [dismissal("command"), dismissal("lint")],
  };
  const move =
    (head, mergeable = "unknown") =>
    (ledger) =>
      to.moveToHead(ledger, { head, mergeable });
  test.each([
    ["the same head keeps everything", known, move("head"), {}],
    [
      "GitHub's word on conflicts is recorded",
      known,
      move("head", "conflict"),
      { current: { ...current, mergeable: "conflict" } },
    ],
    [
      "a new head forgets the old one's facts, and the dismissal of a failed command",
      known,
      move("next"),
      { current: { waits: {} }, dismissals: [dismissal("lint")] },
    ],
    ["a ledger that was rebuilt keeps what was recovered", { ...known, heads: [head({ sha: "" })] }, move("next"), {}],
    [
      "a note adds to the head's facts",
      known,
      (ledger) => to.noteOnHead(ledger, { commandTries: 1 }),
      { current: { ...current, commandTries: 1 } },
    ],
  ])("%s", check);
});

describe("showing a head", () => {
  const next = (more) => head({ sha: "next", at: now, ...more });
  const show =
    (shown, hasCode = true) =>
    (ledger) =>
      to.showHead(ledger, shown, hasCode);
  const signed = { heads: [head()], signOffs: [signOff()] };
  const tested = head({ hadCi: true });
  const failed = head({ ciFailed: true });
  const twenty = Array.from({ length: 20 }, (_, index) => head({ sha: `${index}` }));
  test.each([
    [
      "the same head keeps the time at which it was first shown",
      signed,
      show(head({ at: now, hadCi: true })),
      { heads: [tested] },
    ],
    ["a rebase keeps sign-offs", signed, show(next()), { heads: [head(), next()] }],
    [
      "another patch ends them",
      signed,
      show(next({ patchHash: "other" })),
      { heads: [head(), next({ patchHash: "other" })], signOffs: [] },
    ],
    [
      "so does another base",
      signed,
      show(head({ base: "release" })),
      { heads: [head(), head({ base: "release" })], signOffs: [] },
    ],
    ["CI stays expected of code", { heads: [tested] }, show(next()), { heads: [tested, next({ hadCi: true })] }],
    ["it is not expected once there is no code", { heads: [tested] }, show(next(), false), { heads: [tested, next()] }],
    [
      "a failure is remembered while no test runs",
      { heads: [failed] },
      show(next()),
      { heads: [failed, next({ ciFailed: true })] },
    ],
    [
      "it is forgotten once they pass",
      { heads: [failed] },
      show(next({ ciFailed: false })),
      { heads: [failed, next()] },
    ],
    ["the last 20 heads are kept", { heads: twenty }, show(next()), { heads: [...twenty.slice(1), next()] }],
  ])("%s", check);
});

describe("scans and threads", () => {
  const panel = panelFound();
  const secret = finding({ id: "secret", source: "secrets" });
  const errors = Array.from({ length: 25 }, (_, index) => finding({ id: `${index}` }));
  const many = { ...diffSummary, findings: [...errors, secret] };
  const mild = { ...diffSummary, findings: [finding(minor)] };
  const scan = (summary) => (ledger) => to.recordScan(ledger, summary, panel);
  const note = (resolved, open) => (ledger) => to.noteResolvedThreads(ledger, resolved, open);
  test.each([
    [
      "a scan keeps 20 blocking findings, secrets first",
      {},
      scan(many),
      { diffSummary: many, panel, lastScan: [secret, ...errors.slice(0, 19)] },
    ],
    [
      "a scan in which nothing blocks clears them",
      { lastScan: [secret] },
      scan(mild),
      { diffSummary: mild, panel, lastScan: undefined },
    ],
    [
      "a thread that is resolved while its finding is closed is noted",
      {},
      note(["a", "b"], ["b"]),
      { resolvedWhileClosed: ["a"] },
    ],
    ["the note stays when the finding comes back", { resolvedWhileClosed: ["a"] }, note(["a"], ["a"]), {}],
    [
      "it goes when the thread is reopened",
      { resolvedWhileClosed: ["a"] },
      note([], ["a"]),
      { resolvedWhileClosed: [] },
    ],
  ])("%s", check);
});

describe("what people decide", () => {
  const holds = [hold("bob"), hold("carol")];
  const again = { by: "bob", reason: "Legal" };
  const carols = signOff({ by: "carol" });
  const entries = Array.from({ length: 50 }, (_, at) => ({ at, text: "" }));
  test.each([
    [
      "a second hold replaces only that person's first",
      { holds },
      (ledger) => to.addHold(ledger, again),
      { holds: [hold("carol"), again] },
    ],
    [
      "a release lifts only the holds that it names",
      { holds },
      (ledger) => to.releaseHolds(ledger, ["bob"]),
      { holds: [hold("carol")] },
    ],
    [
      "a second sign-off replaces only that person's first",
      { signOffs: [signOff({ at: 1 }), carols] },
      (ledger) => to.addSignOff(ledger, signOff()),
      { signOffs: [carols, signOff()] },
    ],
    [
      "a dismissal allows another review",
      {},
      (ledger) => to.addDismissal(ledger, dismissal("a"), "key"),
      { dismissals: [dismissal("a")], cause: "key" },
    ],
    [
      "asking for a run drops the scan",
      { diffSummary },
      (ledger) => to.requestRun(ledger, "key"),
      { request: "due", diffSummary: undefined, cause: "key" },
    ],
    [
      "it does not weaken a request for a review",
      { request: "forced" },
      (ledger) => to.requestRun(ledger, "key"),
      { cause: "key" },
    ],
    [
      "a review can be asked for once",
      { diffSummary },
      (ledger) => to.requestReview(ledger, false),
      { request: "forced", diffSummary: undefined },
    ],
    [
      "or for every later push",
      {},
      (ledger) => to.requestReview(ledger, true, "key"),
      { request: "forced", forced: true, cause: "key" },
    ],
    [
      "asking once does not undo that",
      { forced: true },
      (ledger) => to.requestReview(ledger, false),
      { request: "forced" },
    ],
    ["nor does dropping the request", { request: "forced", forced: true }, to.dropRequest, { request: undefined }],
    [
      "the audit trail keeps its last 50 entries",
      { audit: entries },
      (ledger) => to.audit(ledger, now, "new"),
      { audit: [...entries.slice(1), { at: now, text: "new" }] },
    ],
  ])("%s", check);
});

describe("rounds and tokens", () => {
  const started = { reviewableHash: "code", done: false };
  const leftOpen = { ...started, done: true, leftOpen: true };
  const clean = { ...leftOpen, leftOpen: false };
  const panel = panelFound({});
  test.each([
    [
      "starting a round uses up the request",
      { request: "forced" },
      (ledger) => to.startRound(ledger, "code"),
      { request: undefined, rounds: [started] },
    ],
    [
      "finishing one leaves an earlier crash on record",
      { rounds: [started, { ...started }] },
      (ledger) => to.finishRound(ledger, panel, true),
      { panel, rounds: [started, leftOpen] },
    ],
    [
      "a grant allows one round more than have left a finding open",
      { rounds: [leftOpen, clean, started, leftOpen], extraRounds: 1 },
      (ledger) => to.grantRound(ledger, 1),
      { extraRounds: 2 },
    ],
    [
      "a reservation adds to what a crash left, rounded up",
      { reserved: 100 },
      (ledger) => to.reserve(ledger, 0.5, 7),
      { reserved: 101, reservedBy: 7 },
    ],
    [
      "spending adds up, and frees nothing that a crash left",
      { spend: usage, reserved: 100, reservedBy: 7 },
      (ledger) => to.recordSpend(ledger, usage),
      { spend: { modelCalls: 2, inputTokens: 200, outputTokens: 20 }, reservedBy: undefined },
    ],
  ])("%s", check);

  test("what is spent and what is reserved both come off the budget", () => {
    expect(to.tokensLeft({ ...to.emptyLedger, spend: usage, reserved: 90 }, 1000)).toBe(800);
  });
});

describe("queued commands", () => {
  const [a, b] = ["a", "b"].map((key) => ({ key, tries: 0 }));
  test.each([
    [
      "a new one goes last",
      { queuedCommands: [a] },
      (ledger) => to.queueCommand(ledger, "b"),
      { queuedCommands: [a, b] },
    ],
    [
      "starting one counts a try",
      { queuedCommands: [a, b] },
      (ledger) => to.startQueued(ledger, "b"),
      { queuedCommands: [a, { ...b, tries: 1 }] },
    ],
    [
      "one can be dropped",
      { queuedCommands: [a, b] },
      (ledger) => to.keepQueued(ledger, (key) => key !== "a"),
      { queuedCommands: [b] },
    ],
  ])("%s", check);
});
