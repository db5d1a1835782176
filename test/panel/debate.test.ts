import { debate } from "../../src/models/debate.js";
import { refusal } from "../support/models.js";
import { by, cart, connect, defect, readerOf, round } from "./harness.js";
import { findsDefect, speech, verdict } from "./script.js";

const problem = { text: "Two writers race on the total.", severe: true, files: 1, lines: 4, setbacks: 0 };
const roleOf = (call) => /You are (?:the )?(Theorist|Tactician|Skeptic|Judge|asked first)/.exec(call.text)[1];

/** `turns` gives each speaker's [choice, confidence] round by round; the last one repeats. */
function speakers(turns) {
  const spoken = {};
  return (call) => {
    const role = roleOf(call);
    const round = (spoken[role] = (spoken[role] ?? 0) + 1);
    const own = turns[role] ?? [[0, 6]];
    return speech(call, ...(own[round - 1] ?? own.at(-1)), `${role} speaks in round ${round}.`);
  };
}

async function hold(answer, motion = {}, floor = {}) {
  const { available, budget, server } = connect(answer, floor);
  const outcome = await debate(
    { subject: "The code.", question: "Is it real?", choices: ["yes", "no"], problem, cap: 5, ...motion },
    { models: available, budget, reader: readerOf(), interrupted: async () => false, ...floor },
  );
  return { ...outcome, calls: [...server.calls] };
}

const split = { Skeptic: [[1, 9]] };

test("an easy problem is not debated", async () => {
  const easy = { ...problem, text: "The total is one too low." };
  expect(await hold(speakers({}), { problem: easy })).toEqual({ end: "easy", difficulty: 3, rounds: 0, calls: [] });
});

test("a hard problem is not debated when the agent asked first is certain", async () => {
  const outcome = await hold(speakers({ "asked first": [[1, 10]] }));
  expect(outcome).toMatchObject({ end: "certain", difficulty: 7, decision: { choice: "no" } });
  expect(outcome.calls).toHaveLength(1);
});

test("a cap of 0 turns debate off", async () => {
  expect(await hold(speakers({}), { cap: 0 })).toMatchObject({ end: "off", calls: [] });
});

test("it ends when all three agree, and the Judge writes the plan", async () => {
  const outcome = await hold(speakers({}), { choices: undefined });
  const decision = { choice: "the Theorist's plan", plan: "Judge speaks in round 1." };
  expect(outcome).toMatchObject({ end: "consensus", rounds: 1, decision });
});

test("two openings with one plan need no Skeptic and no Judge, unless they are guesses", async () => {
  const same = (confidence) => (call) =>
    speech(call, Number(roleOf(call) === "Tactician"), confidence, "Take the lock.");
  const outcome = await hold(same(8), { choices: undefined });
  expect(outcome).toMatchObject({ end: "consensus", decision: { plan: "Take the lock." } });
  expect(outcome.calls).toHaveLength(3);
  expect((await hold(same(4), { choices: undefined })).decision).toBeUndefined();
});

test("two plans that the Skeptic finds the same are an agreement", async () => {
  const outcome = await hold(speakers({ Tactician: [[1, 9]], Skeptic: [[3, 8]] }), { choices: undefined });
  expect(outcome).toMatchObject({ end: "consensus", decision: { plan: "Judge speaks in round 1." } });
  expect(outcome.calls).toHaveLength(5);
});

test("it ends when two agree and the third's confidence falls to 3", async () => {
  const Skeptic = [
    [1, 4],
    [1, 3],
  ];
  expect(await hold(speakers({ Skeptic }))).toMatchObject({ end: "consensus", rounds: 2, decision: { choice: "yes" } });
});

test("it ends with the crux and no decision when nobody moved", async () => {
  const outcome = await hold(speakers(split));
  expect(outcome).toMatchObject({ end: "stagnation", rounds: 2, crux: "Judge speaks in round 2." });
  expect(outcome.decision).toBeUndefined();
});

test("it ends at the cap while minds still change", async () => {
  const swaying = [0, 1, 0, 1].map((choice) => [choice, 9]);
  expect(await hold(speakers({ ...split, Tactician: swaying }), { cap: 3 })).toMatchObject({ end: "cap", rounds: 3 });
});

test("two speakers are no agreement when the third gave no answer", async () => {
  const outcome = await hold((call) => (roleOf(call) === "Skeptic" ? refusal() : speech(call)));
  expect(outcome.end).toBe("deferred");
  expect(outcome.decision).toBeUndefined();
});

test("a push ends it", async () => {
  expect(await hold(speakers(split), {}, { interrupted: async () => true })).toMatchObject({ end: "interrupted" });
});

test("the openings are blind, and later rounds share the history", async () => {
  const { calls } = await hold(speakers(split));
  const [opening, second] = calls.filter((call) => roleOf(call) === "Tactician");
  expect(opening.text).not.toContain("speaks");
  expect(second.text).toMatch(/Theorist speaks[^]*Skeptic speaks[^]*Judge speaks/);
});

describe("in a round", () => {
  const contested = (turns) =>
    round(
      [cart],
      by({ verify: () => verdict("refuted"), debate: speakers(turns) }, findsDefect({ ...defect, title: "A race" })),
    );

  test("a contested finding blocks when the debate finds it real", async () => {
    expect((await contested({})).findings).toMatchObject([{ blocking: true, ruling: { by: "the debate" } }]);
  });

  test("it is rejected when the debate finds it not", async () => {
    const no = [[1, 8]];
    const result = await contested({ Theorist: no, Tactician: no, Skeptic: no });
    expect(result).toMatchObject({ clears: true, findings: [{ state: "rejected" }] });
  });

  test.each([
    ["against it", 1, [1, 1, 1]],
    ["for it", 0, [4, 4, 3]],
    ["beside one sure speaker", 1, [9, 2, 5]],
    ["on another scale", 1, [40, 40, 0.4]],
  ])("guesses %s leave it to a person, with the Judge's crux", async (_, choice, confidences) => {
    const [Theorist, Tactician, Skeptic] = confidences.map((confidence) => [[choice, confidence]]);
    const { findings, covered, why, notes } = await contested({ Theorist, Tactician, Skeptic });
    expect(findings).toMatchObject([{ state: "open", blocking: false, ruling: { outcome: "contested" } }]);
    expect(covered).toBe(false);
    expect(why).toContain("Judge speaks");
    expect(notes).not.toContain("cascade");
  });

  test("one certain agent does not overrule three critics", async () => {
    expect((await contested({ "asked first": [[1, 10]] })).findings).toMatchObject([{ blocking: true }]);
  });

  test("a speaker's silence is not reported as disagreement", async () => {
    const answer = by(
      { verify: () => verdict("unsure"), debate: () => refusal() },
      findsDefect({ ...defect, title: "A race" }),
    );
    expect((await round([cart], answer)).notes).toContain("a model gave no answer");
  });

  test("no agreement goes to a person, and not on to the cascade", async () => {
    const { findings, covered, notes } = await contested(split);
    expect(findings).toMatchObject([{ blocking: false, ruling: { outcome: "contested" } }]);
    expect(covered).toBe(false);
    expect(notes).not.toContain("cascade");
  });
});
