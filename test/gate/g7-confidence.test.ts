import { confidence } from "../../src/gate/g7-confidence.js";
import { input, minor, needs, panelFound, pass, pending, review, risky, unread } from "./input.js";

const signed = { reviews: [review("bob")] };
const found = (more, diff = risky) => ({ diff, ledger: { panel: panelFound(more) } });
const withheld = (remedy) => ({ diff: unread, panel: { state: "withheld", why: "", remedy } });
const highImpact = (board) => ({
  diff: { triage: { fired: true, risk: 0.2, impact: 0.4 } },
  ledger: { panel: { ...panelFound(), board } },
});

const rows = [
  ["a low-risk change passes unread", { diff: { coverage: unread.coverage } }, pass],
  ["one that the scout read passes", { diff: { unscouted: 0 } }, pass],
  ["a scout that failed is no pass", { diff: { unscouted: 1 } }, needs("retry")],
  ["a file that it cannot read needs a sign-off", { diff: { unscouted: 1, unreadable: "a.js" } }, needs("sign-off")],
  ["as does one that the panel cannot read", { diff: { ...unread, unreadable: "a.js" } }, needs("sign-off")],
  ["a withheld scout is no pass", { ...withheld("sign-off"), diff: { unscouted: 1 } }, needs("sign-off")],
  [
    "with no key at all it passes, and says so",
    { diff: { unscouted: 1 }, panel: { ...withheld("sign-off").panel, hasNoKey: true } },
    { ...pass, reason: "It is low-risk. No model read it, as no model key is set." },
  ],
  [
    "a remark that no independent model can check needs a sign-off",
    found({ ...minor, advice: true, needsSignOff: true }, { unscouted: 0 }),
    needs("sign-off"),
  ],
  ["a risky change that the panel read and found clean passes", { diff: risky }, pass],
  [
    "a confirmed minor finding is left to G6",
    found({ ...minor, ruling: { outcome: "confirmed", by: "", reason: "" } }),
    pass,
  ],
  ["one that no verifier ruled on needs the panel", found(minor), needs("run-panel")],
  [
    "a very risky change needs a sign-off, though it is clean",
    { diff: { triage: { fired: true, risk: 0.9, impact: 0.2 } } },
    needs("sign-off"),
  ],
  ["a change that is too large needs a sign-off", { diff: { overLimit: "Too many files." } }, needs("sign-off")],
  ["so does a risky one with nothing to read", { diff: { ...risky, reviewableHash: undefined } }, needs("sign-off")],
  ["an unread file needs the panel", { diff: unread }, needs("run-panel")],
  ["a panel that is withheld gives its own remedy", withheld("grant-round"), needs("grant-round")],
  ["an unconfirmed high finding needs a ruling", found({ blocking: false }), needs("settle")],
  ["unread files come before that ruling", found({ blocking: false }, unread), needs("run-panel")],
  ["a blocking finding is left to G6 first", found({}), pending],
  ["a high-impact change needs the board", highImpact(), needs("run-panel")],
  ["it passes once the board agrees", highImpact({ read: ["a"], agreement: 1 }), pass],
  ["it needs a sign-off where the board is split", highImpact({ read: ["a"], agreement: 0.5 }), needs("sign-off")],
  ["a board that did not finish does not count", highImpact({ read: [], agreement: 1 }), needs("run-panel")],
  [
    "nor does one that read an earlier patch",
    highImpact({ read: ["a"], agreement: 1, stale: true }),
    needs("run-panel"),
  ],
];

test.each(rows)("%s", (_, given, expected) => expect(confidence(input(given))).toMatchObject(expected));

test("a sign-off clears every one of those", () => {
  for (const [, given] of rows) expect(confidence(input({ ...given, ...signed }))).toMatchObject(pass);
});

describe("while the panel is due", () => {
  test.each([
    ["a risky change waits", { diff: unread }, pending, pending],
    ["it waits even with a sign-off", { diff: unread, ...signed }, pending, pending],
    [
      "a low-risk change waits for the scout, even with a sign-off",
      { diff: { unscouted: 1 }, ...signed },
      pending,
      pending,
    ],
    ["not once it is read", { diff: { unscouted: 0 } }, pending, pass],
    ["it needs a person where the panel waits for one", { diff: unread }, needs("run-ci"), needs("run-ci")],
    ["there a sign-off clears it", { diff: unread, ...signed }, needs("run-ci"), pass],
  ])("%s", (_, given, wait, expected) => expect(confidence(input(given), wait)).toMatchObject(expected));
});
