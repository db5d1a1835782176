import { leastTokens } from "../../src/core/usage.js";
import { modelOf } from "../../src/models/choose.js";
import { panelStateOf, seatingFor } from "../../src/panel/schedule.js";
import { input, minor, panelFound, risky, unread } from "./input.js";

const claude = modelOf("anthropic", "claude-sonnet-5-6");
const gpt = modelOf("openai", "gpt-6.1-sol");
const small = modelOf("compatible", "qwen3-coder:30b");

const idle = { state: "idle" };
const due = { state: "due" };
const withheld = (remedy) => ({ state: "withheld", remedy });

const finished = { reviewableHash: "code", done: true };
const crashed = { reviewableHash: "code", done: false };
const onOldCode = (round) => ({ ...round, reviewableHash: "old code" });

/** Unless a row says otherwise, the change is risky and unread, and two brands are at hand. */
function check(_, { available = [claude, gpt], isGuest, ...given }, expected) {
  const change = input({ diff: unread, ...given });
  expect(panelStateOf(change, seatingFor(change, { available }), isGuest)).toMatchObject(expected);
}

describe("whether a round is needed", () => {
  const highImpact = { triage: { fired: true, risk: 0.2, impact: 0.4 } };
  test.each([
    ["a risky change that is unread needs one", {}, due],
    ["a risky change that is read does not", { diff: risky }, idle],
    ["a low-risk change does not", { diff: {} }, idle],
    ["not for a plain request", { diff: {}, ledger: { request: "due" } }, idle],
    ["it does when a review is asked for", { diff: {}, ledger: { request: "forced" } }, due],
    [
      "not with nothing to read",
      { diff: { ...unread, reviewableHash: undefined }, ledger: { request: "forced" } },
      idle,
    ],
    [
      "an open finding is checked against new code, whatever the risk",
      { diff: { reviewableHash: "new code" }, ledger: { panel: panelFound(minor) } },
      due,
    ],
    ["it is not checked twice against the same code", { diff: {}, ledger: { panel: panelFound(minor) } }, idle],
    ["a round that left files unread is not repeated", { ledger: { rounds: [finished] } }, idle],
    ["unless a writer asks", { ledger: { rounds: [finished], request: "due" } }, due],
    ["or the code changes", { ledger: { rounds: [onOldCode(finished)] } }, due],
    ["or only the board is missing", { diff: highImpact, ledger: { rounds: [finished] } }, due],
    ["a crashed round is tried again", { ledger: { rounds: [crashed] } }, due],
    ["after two crashes it waits for a writer", { ledger: { rounds: [crashed, crashed] } }, withheld("run-panel")],
    ["crashes on earlier code do not count", { ledger: { rounds: [crashed, crashed].map(onOldCode) } }, due],
    ["a guest's change waits for a writer", { isGuest: true }, withheld("run-panel")],
    ["it runs at a writer's request", { isGuest: true, ledger: { request: "due" } }, due],
  ])("%s", check);
});

describe("the scout", () => {
  const diff = { unscouted: 1 };
  const ownBrand = {
    available: [claude],
    diff: { ...diff, authorship: { brands: ["anthropic"], hidden: false, fixes: [] } },
  };
  const scoutedAlone = {
    rounds: [finished],
    panel: { ...panelFound(), scout: { read: [], flagged: [], alone: true } },
  };
  test.each([
    ["is due on a low-risk change that no model has read", { diff }, due],
    ["not once it is read", { diff: { unscouted: 0 } }, idle],
    ["may be of the author's own brand", ownBrand, due],
    ["is not repeated after it failed", { diff, ledger: { rounds: [finished] } }, idle],
    ["unless a writer asks", { diff, ledger: { rounds: [finished], request: "due" } }, due],
    ["waits for a writer on a guest's change", { diff, isGuest: true }, withheld("run-panel")],
    ["says when there is no key", { diff, available: [], isGuest: true }, { state: "withheld", hasNoKey: true }],
    ["does not use up the panel's round, should the risk rise", { ledger: scoutedAlone }, due],
  ])("%s", check);
});

describe("its limits, which no request lifts", () => {
  const limited = (ledger) => ({
    config: { panel: { maxRounds: 1, tokenBudget: leastTokens } },
    ledger: { request: "forced", ...ledger },
  });
  const leftOpen = [{ ...finished, leftOpen: true }];
  test.each([
    ["it runs with just enough tokens", limited(), due],
    [
      "not on a change that is too large",
      { ...limited(), diff: { ...unread, overLimit: "Too many files." } },
      withheld("sign-off"),
    ],
    ["not without a model", { ...limited(), available: [] }, withheld("sign-off")],
    [
      "not once tokens are spent",
      limited({ spend: { modelCalls: 1, inputTokens: 1, outputTokens: 0 } }),
      withheld("sign-off"),
    ],
    ["nor once they are reserved", limited({ reserved: 1 }), withheld("sign-off")],
    ["not once its rounds are used up", limited({ rounds: leftOpen }), withheld("grant-round")],
    ["it runs when another is granted", limited({ rounds: leftOpen, extraRounds: 1 }), due],
    ["clean rounds use up none", limited({ rounds: [finished, finished] }), due],
  ])("%s", check);
});

describe("critics who can only advise", () => {
  const writtenBy = (authorship) => ({
    available: [claude],
    diff: { ...unread, authorship: { brands: [], hidden: false, fixes: [], ...authorship } },
  });
  const ownBrand = writtenBy({ brands: ["anthropic"] });
  test.each([
    ["a small model runs once", { available: [small] }, due],
    ["then a person decides", { available: [small], ledger: { rounds: [finished] } }, withheld("sign-off")],
    ["the author's own brand does not run", ownBrand, withheld("sign-off")],
    ["nor does one that may be the author's", writtenBy({ hidden: true }), withheld("sign-off")],
    ["not for a plain request", { ...ownBrand, ledger: { request: "due" } }, withheld("sign-off")],
    ["it does when a review is asked for", { ...ownBrand, ledger: { request: "forced" } }, due],
  ])("%s", check);
});
