import { refusal } from "../support/models.js";
import { bulk, by, calm, cart, defect, file, round } from "./harness.js";
import { findsDefect, review, verdict } from "./script.js";

const roleOf = (call) => /You are the ([\w' -]+)\./.exec(call.text)?.[1];
const oneCritic = (call) => (call.vendor === "openai" || roleOf(call) ? review() : refusal());
const contested = (ruling) => by({ verify: (call) => verdict(roleOf(call) ? ruling : "refuted") }, findsDefect(defect));

test("it stops when the score is reached by reading what was unread", async () => {
  const { notes, clears } = await round([cart], oneCritic);
  expect(notes).toContain("after 1 attempt: the change now has the confidence");
  expect(clears).toBe(true);
});

test("it stops when the score is reached by two roles refuting a contested finding", async () => {
  const { notes, findings } = await round([cart], contested("refuted"));
  expect(notes).toContain("after 2 attempts: the change now has the confidence");
  expect(findings).toMatchObject([{ state: "rejected" }]);
});

test("it stops after seven attempts, each in a new role", async () => {
  const files = ["aa", "bb", "cc", "dd"].map((name) => file(`src/${name}.js`, bulk(name, 700)));
  const roles = new Set();
  const slow = (call) => {
    if (!roleOf(call)) return refusal();
    roles.add(roleOf(call));
    return call.text.includes(`# ${files[Math.floor((roles.size - 1) / 2)].path}`) ? review() : refusal();
  };
  const { notes, record } = await round(files, slow);
  expect(notes).toContain("after 7 attempts: it had no attempts left");
  expect(roles.size).toBe(7);
  expect(record.read).toHaveLength(3);
});

test("it stops when two attempts running gain too little", async () => {
  expect((await round([cart], () => refusal())).notes).toContain("after 2 attempts: the last two attempts added");
});

test("it stops when a critic and two roles agree on a defect", async () => {
  const { notes, findings } = await round([cart], contested("confirmed"));
  expect(notes).toContain("after 2 attempts: a blocking finding was confirmed");
  expect(findings).toMatchObject([{ blocking: true }]);
});

test("it stops on a push or a hold", async () => {
  const { notes, clears } = await round([cart], oneCritic, { interrupted: async () => true });
  expect(notes).toContain("after 0 attempts: a push or a hold came in");
  expect(clears).toBe(false);
});

test("it stops when the tokens run out", async () => {
  expect((await round([cart], oneCritic, { tokens: 10_500 })).notes).toContain("the token budget ran out");
});

test("it stops when every role asks for a person", async () => {
  const { notes, covered } = await round([cart], contested("unsure"));
  expect(notes).toContain("after 2 attempts: none of them could tell");
  expect(covered).toBe(false);
});

test("it stops when time runs out", async () => {
  expect((await round([cart], oneCritic, { minutes: 0 })).notes).toContain("time ran out");
});

test("it does not run where full knowledge and certainty would still fall short", async () => {
  expect((await round([cart], oneCritic, { triage: { ...calm, risk: 0.95 } })).calls).toHaveLength(3);
});

describe("a high finding that three critics raised", () => {
  const minor = verdict("confirmed", { severity: "medium" });
  const heard = (...verdicts) =>
    round([cart], by({ verify: () => verdicts.shift() ?? verdict("unsure") }, findsDefect(defect)));

  test.each([
    ["one verifier calls it minor", [minor]],
    ["one role refutes it and the next is unsure", [verdict("unsure"), verdict("refuted")]],
    ["two roles differ on whether it blocks", [verdict("refuted"), verdict("confirmed"), minor]],
    [
      "a role confirms it before others refute it",
      ["refuted", "confirmed", "refuted", "refuted"].map((one) => verdict(one)),
    ],
  ])("stays contested when %s", async (_, verdicts) => {
    const { findings, clears } = await heard(...verdicts);
    expect(findings).toMatchObject([{ state: "open", severity: "high", ruling: { outcome: "contested" } }]);
    expect(clears).toBe(false);
  });

  test("is reported as minor when two roles agree that it need not block", async () => {
    const result = await heard(minor, minor, verdict("refuted"));
    expect(result).toMatchObject({ clears: true, findings: [{ state: "open", severity: "medium" }] });
  });
});
