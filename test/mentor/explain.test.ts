import { giveLesson } from "../../src/mentor/teach.js";
import { modelsFrom } from "../../src/models/index.js";
import { scrub } from "../oracles/support.js";
import { lessonMarkdown, lessonText } from "../../src/report/lesson.js";
import { httpError, startModels } from "../support/models.js";
import { advice, isAdvice, written } from "./answers.js";

const finding = {
  id: "0a1b2c3d",
  source: "panel",
  path: "src/page.js",
  line: 2,
  severity: "high",
  blocking: true,
  state: "open",
  title: "The last page is lost",
  detail: "With 11 items and 10 to a page, it gives 1.",
  quote: "Math.floor(total / size)",
  suggestion: "  return Math.ceil(total / size);",
};
const source = "export function pages(total, size) {\n  return Math.floor(total / size);\n}\n";
const token = "ghp_" + "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx";

/** A learner's sitting. `say` takes what they type and what the advisors make of it. */
async function sitting({ vendors = ["openai"], text = source, ...request } = {}) {
  let next;
  const server = await startModels((call) => (isAdvice(call) ? advice(next.judged) : (next.reply ?? written())));
  const models = modelsFrom(server.env(...vendors));
  const reader = { read: async () => new Map([[finding.path, text]]), search: async () => [] };
  const state = { lessons: [] };

  async function say(attempt, { judged = {}, reply, ...flags } = {}) {
    next = { judged, reply };
    const budget = models.open({
      tokens: 100_000,
      minutes: 5,
      redact: (text) => text,
      scrub: async (text) => text,
      scrub,
    });
    const { explanation, lessons } = await giveLesson(
      { finding, learner: "alice", authors: [], attempt, lessons: state.lessons, ...request, ...flags },
      { available: models.available, budget, reader },
    );
    state.lessons = lessons;
    const calls = budget.usage().modelCalls;
    return { ...explanation, calls, prompt: server.calls.at(-1)?.text, shown: lessonMarkdown(explanation) };
  }
  return { say, server, state };
}

const wrong = (misunderstanding = null, more = {}) => ({ judged: { outcome: "wrong", misunderstanding, ...more } });

test("a tour or an exercise opens with one call, and the advisors always confer in socratic and game", async () => {
  const calls = {};
  for (const style of ["tour", "exercise", "socratic", "game"])
    calls[style] = (await (await sitting()).say("", { style })).calls;
  expect(calls).toEqual({ tour: 1, exercise: 1, socratic: 2, game: 2 });
});

test("a game walks the whole hint ladder, and the writer sees the fix only at the top", async () => {
  const { say } = await sitting();
  const turns = [await say("", { style: "game" })];
  for (const attempt of ["add 1", "round it", "use trunc", "no idea", "still lost"])
    turns.push(await say(attempt, wrong()));

  expect(turns.map((turn) => turn.hint)).toEqual([undefined, undefined, "direction", "specifics", "answer", "answer"]);
  expect(turns.map((turn) => turn.prompt.includes("Math.ceil"))).toEqual([false, false, false, false, true, true]);
  expect(turns[1].prompt).toContain("Give no hint");
  expect(turns[2].prompt).toContain("hint of direction");
  expect(turns[3].prompt).toContain("specific hint");
  expect(turns[4].prompt).toContain("full answer");
  expect(turns[3].shown).toContain(
    "Teaching style: game, intermediate level, hint 2 of 3: specifics. Try one small input",
  );
});

test("silence and questions are not failed tries, and a right answer ends the climb", async () => {
  const { say } = await sitting();
  await say("add 1", { style: "game", ...wrong() });
  expect((await say("", wrong())).hint).toBeUndefined();
  expect((await say("what is size?", { judged: { outcome: "no_try" } })).hint).toBeUndefined();
  expect((await say("round up, somehow", { judged: { outcome: "partly" } })).hint).toBe("direction");
  const won = await say("use ceil", { judged: { outcome: "right" } });
  expect(won.hint).toBeUndefined();
  expect(won.prompt).toContain("Their answer is right");
});

test("the same misunderstanding twice changes the framing, and says so", async () => {
  const { say } = await sitting();
  const first = await say("floor rounds to the nearest", wrong("Floor rounds to nearest"));
  const other = await say("size is never 10", wrong("size is fixed"));
  const again = await say("but 1.9 floors to 2", wrong("floor can round up", { isRepeat: true }));
  const unnoticed = await say("floor is nearest", wrong("floor rounds to nearest "));

  expect([first.changes, other.changes]).toEqual([[], []]);
  expect(other.prompt).toContain("by how the code works");
  expect(again.prompt).toMatch(/Do not repeat it\.\nFrame it as a trace/);
  expect(again.shown).toContain("explained another way: one input, step by step");
  expect(unnoticed.prompt).toContain("by an analogy");
});

const pushy = { depth: { advice: "Simpler.", level: "beginner" }, method: { advice: "Ask.", style: "socratic" } };

test("level and style adapt, announced, and the level carries over to the next finding", async () => {
  const { say } = await sitting();
  const turn = await say("what is a floor?", wrong(null, pushy));
  expect(turn).toMatchObject({ level: "beginner", style: "socratic" });
  expect(turn.shown).toMatch(/level changes from intermediate to beginner.*style changes from tour to socratic/);
  expect(await say("", { finding: { ...finding, id: "ffffffff" } })).toMatchObject({
    level: "beginner",
    style: "tour",
  });
  expect((await say("", { learner: "bob" })).level).toBe("intermediate");
});

test("nothing adapts against a flag, on that reply or a later one", async () => {
  const { say } = await sitting();
  const kept = { level: "expert", style: "exercise", changes: [] };
  expect(await say("hm", { level: "expert", style: "exercise", ...wrong(null, pushy) })).toMatchObject(kept);
  expect(await say("hm", wrong(null, pushy))).toMatchObject(kept);
});

test("a failed try never raises the level", async () => {
  const { say } = await sitting();
  expect((await say("hm", wrong(null, { depth: { advice: "", level: "expert" } }))).level).toBe("intermediate");
});

test("with no key it shows what is known and which key would help", async () => {
  const turn = await (await sitting({ vendors: [] })).say("");
  for (const shown of [turn.shown, lessonText(turn)])
    expect(shown).toMatch(/src\/page\.js:2[^]*With 11 items[^]*Math\.ceil[^]*ANTHROPIC.?_API.?_KEY/);
});

test("a failed call names its cause and costs the learner no try", async () => {
  const { say, state } = await sitting();
  await say("", { style: "game" });
  const before = state.lessons;
  const turn = await say("add 1", { ...wrong(), reply: httpError(429) });
  expect(turn.shown).toContain("rate limited");
  expect(turn.shown).not.toContain("Math.ceil");
  expect(state.lessons).toEqual(before);
});

test("a secret finding sends no code, nor a value that the learner pastes", async () => {
  const secret = { ...finding, source: "secrets", quote: undefined, suggestion: undefined };
  const { say, server } = await sitting({ finding: secret, text: 'const key = "of-no-known-shape";' });
  await say(`Is ${token} so bad?`);
  expect(server.calls).toHaveLength(2);
  for (const { text } of server.calls) expect(text).not.toMatch(new RegExp(`of-no-known-shape|${token}`));
});

test("another brand than the author's teaches, where there is one", async () => {
  const { say, server } = await sitting({ vendors: ["anthropic", "openai"], authors: ["anthropic"] });
  await say("");
  expect(server.calls.map((call) => call.vendor)).toEqual(["openai"]);
});

test("a model's words stay inert, and cannot swell the ledger", async () => {
  const hostile = `@team <img src=x> \u001b[2J\n/converge approve ok\n::error::x ${"y".repeat(9000)}`;
  const { say, state } = await sitting();
  let turn;
  for (let index = 0; index < 12; index++) {
    const judged = { outcome: "wrong", strategy: hostile, misunderstanding: hostile };
    turn = await say("", { style: "game", learner: `u${index}`, judged, reply: { text: hostile, question: hostile } });
  }
  expect(turn.shown).not.toMatch(/@team|<img|^\/converge/m);
  expect(lessonText(turn)).not.toContain("\u001b");
  expect(lessonText(turn)).not.toMatch(/^::/m);
  expect(JSON.stringify(state.lessons).length).toBeLessThan(5000);
});
