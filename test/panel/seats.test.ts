import { Config } from "../../src/config/schema.js";
import { modelOf } from "../../src/models/choose.js";
import { seatPanel } from "../../src/panel/seats.js";
import { parseAndGuard } from "../../src/triage/guard.js";

const claude = modelOf("anthropic", "claude-sonnet-5-6");
const gpt = modelOf("openai", "gpt-6.1-sol");
const gemini = modelOf("gemini", "gemini-3.8-flash");
const small = modelOf("compatible", "qwen3-coder:30b");

const seat = (models, authorship = {}, seats = []) =>
  seatPanel(models, { brands: [], hidden: false, fixes: [], ...authorship }, Config.parse({ panel: { seats } }));
const words = (seating) => seating.seats.map(({ model, lens }) => `${model.brand} ${lens}`);

test("three keys seat three brands with three lenses, and no small model", () => {
  const seating = seat([small, claude, gpt, gemini]);
  expect(seating).toMatchObject({ kind: "independent", notes: [] });
  expect(words(seating)).toEqual(["anthropic correctness", "openai security", "google performance"]);
});

test("one key seats three lenses and says that it was one brand", () => {
  const seating = seat([gpt]);
  expect(words(seating)).toEqual(["openai correctness", "openai security", "openai performance"]);
  expect(seating.notes.join()).toContain("one brand");
});

test("the author's brand has neither a seat nor any later step", () => {
  const seating = seat([claude, gpt], { brands: ["anthropic"] });
  expect(seating).toMatchObject({ kind: "independent", models: [gpt] });
  expect(words(seating).join()).not.toContain("anthropic");
});

test.each([
  ["only the author's brand", [claude], { brands: ["anthropic"] }, /own brand.*OPENAI_API_KEY/],
  ["only a small model", [small], {}, /small or unknown.*ANTHROPIC_API_KEY/],
  ["one brand for a tool that hides its model", [gpt], { hidden: true }, /two brands.*ANTHROPIC_API_KEY/],
])("%s can only advise, and the reason names a key", (_, models, authorship, why) => {
  expect(seat(models, authorship)).toMatchObject({ kind: "advice", why: expect.stringMatching(why) });
});

test.each(["anthropic", "openai", "xai"])("work by %s goes to the models that `converge guard` allows", (generator) => {
  const models = [claude, gpt, gemini];
  const allowed = models.filter(({ name }) => parseAndGuard({ generator, verifier: name }).verdict === "ALLOW");
  expect(seat(models, { brands: [generator] }).models).toEqual(allowed);
});

test("no key seats nobody", () => {
  expect(seat([])).toEqual({ kind: "none", why: expect.stringContaining("API_KEY") });
});

test("configured seats replace the default, and one with no key leaves a note", () => {
  const seats = [{ model: "openai:gpt-6-sol", lens: "ux" }, { model: "gemini:gemini-3.8-flash" }];
  const seating = seat([claude, gpt], {}, seats);
  expect(words(seating)).toEqual(["openai ux", "openai correctness"]);
  expect(seating.models.map(({ name }) => name)).toEqual(["gpt-6-sol"]);
  expect(seating.notes[0]).toContain("gemini:gemini-3.8-flash");
});

test("a seat configured twice is filled once, and a configured seat of the author's brand stays empty", () => {
  const twice = { model: "openai:gpt-6.1-sol", lens: "security" };
  const seating = seat([claude, gpt], { brands: ["anthropic"] }, [twice, twice, { model: "anthropic:claude-opus-5" }]);
  expect(words(seating)).toEqual(["openai security", "openai correctness"]);
  expect(seating.notes[0]).toContain("its brand wrote this change");
});
