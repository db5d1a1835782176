import { botsConverged } from "../../src/gate/g6-bots.js";
import {
  comment,
  fail,
  finding,
  findingThread,
  input,
  minutes,
  needs,
  now,
  panelFound,
  pass,
  pending,
  pendingUntil,
  review,
  thread,
} from "./input.js";

const bot = "reviewer[bot]";
const signed = { reviews: [review("bob")] };
const check = (_, given, expected) => expect(botsConverged(input(given))).toMatchObject(expected);

describe("the panel's findings", () => {
  const blocking = { ledger: { panel: panelFound({}) } };
  const pushedSince = { ...blocking, diff: { reviewableHash: "new code" } };
  const withheld = (remedy) => ({ ...pushedSince, panel: { state: "withheld", why: "", remedy } });
  test.each([
    ["none passes", {}, pass],
    ["a blocking one fails", blocking, fail],
    ["a sign-off does not clear it", { ...blocking, ...signed }, fail],
    ["one that does not block passes", { ledger: { panel: panelFound({ blocking: false }) } }, pass],
    ["an oracle's finding is left to G4", { diff: { findings: [finding()] } }, pass],
    ["after a push it must be checked again", pushedSince, needs("recheck")],
    ["a writer asks for that where the panel waits for one", withheld("run-panel"), needs("recheck")],
    ["a person rules on it where the panel cannot run", withheld("sign-off"), needs("settle")],
    ["a round is granted where they are used up", withheld("grant-round"), needs("grant-round")],
    ["another bot's thread fails meanwhile", { ...pushedSince, threads: [thread([bot])] }, fail],
  ])("%s", check);

  test("a panel that is due is awaited only for code that it has not checked", () => {
    expect(botsConverged(input(pushedSince), pending)).toMatchObject(pending);
    expect(botsConverged(input(blocking), pending)).toMatchObject(fail);
    expect(botsConverged(input(), pending)).toMatchObject(pass);
  });
});

describe("another bot's thread", () => {
  test.each([
    ["fails while it is unanswered", { threads: [thread([bot])] }, fail],
    ["passes once a writer replies", { threads: [thread([bot, "alice", bot])] }, pass],
    ["is not answered by an author without write access", { author: "dave", threads: [thread([bot, "dave"])] }, fail],
    ["is not answered by a command", { threads: [thread([bot, comment("bob", "/converge status")])] }, fail],
    ["passes once resolved", { threads: [thread([bot], { resolvedBy: "alice" })] }, pass],
    ["passes once outdated", { threads: [thread([bot], { outdated: true })] }, pass],
    ["passes on that bot's own pull request", { author: bot, threads: [thread([bot])] }, pass],
    ["is not one of Converge's", { threads: [findingThread()] }, pass],
  ])("%s", check);
});

describe("an expected bot", () => {
  const expecting = (bots) => ({ config: { bots: { expected: ["reviewer"], ...bots } } });
  const reviewed = { reviews: [review(bot)] };
  test.each([
    ["passes once it has reviewed", { ...expecting(), ...reviewed }, pass],
    ["is awaited until then", expecting(), { ...pending, refreshAt: now + minutes(2) }],
    [
      "is awaited though another has reviewed",
      { ...expecting({ expected: ["reviewer", "second"] }), ...reviewed },
      pending,
    ],
    ["needs a sign-off after 30 minutes", expecting(), pendingUntil(30, needs("sign-off"))],
    ["is awaited for that long even with a sign-off", { ...expecting(), ...signed }, pendingUntil(30, pass)],
    ["has the deadline that the config sets", expecting({ deadlineMinutes: 5 }), pendingUntil(5, needs("sign-off"))],
  ])("%s", check);
});
