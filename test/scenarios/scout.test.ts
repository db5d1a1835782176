import { clean, findsDefect, remark, review, stepOf, verdict as ruling } from "../panel/script.js";
import { httpError } from "../support/models.js";
import { risky, typo } from "./changes.js";
import { inlineComments, stage, verdict } from "./stage.js";

const path = "src/cart.js";
const cart = (body) => ({ [path]: `export const total = (items) => ${body};\n` });
const sound = cart("items.filter(Boolean).length");
const broken = cart("items.length - 1");
const defect = { path, quote: "items.length - 1", title: "An empty cart counts -1" };
const byClaude = { message: "Count the items\n\nCo-Authored-By: Claude <noreply@anthropic.com>" };

const steps = ({ models }) => models.calls.map(stepOf);

describe.each(["Action", "App"])("through the %s", (mode) => {
  test("one call reads a small change, and a defect in it starts the panel", async () => {
    const s = await stage(mode, { answer: findsDefect(defect) });
    const pr = await s.open(sound);
    expect([verdict(pr), steps(s)]).toEqual(["pass", ["review"]]);
    expect(pr.summary()).toContain("a model has read it and found nothing");

    await s.push(pr, broken);
    expect([verdict(pr), steps(s).slice(1)]).toEqual(["blocked", ["review", "review", "review", "review", "verify"]]);
    expect(inlineComments(pr)).toHaveLength(1);
  });
});

test("docs, images and version bumps cost nothing", async () => {
  const manifest = (version) => ({ "package.json": `{\n  "dependencies": {\n    "left-pad": "${version}"\n  }\n}\n` });
  const s = await stage("engine", { files: manifest("1.0.0") });
  const pr = await s.open({ ...typo, ...manifest("1.0.1"), "logo.png": Buffer.from([137, 80, 0, 1]) });
  expect([verdict(pr), steps(s)]).toEqual(["pass", []]);
});

test.each([
  ["a test", { "test/cart.test.js": "expect(total([])).toBe(0);\n" }],
  ["config", { "settings.toml": "verify = false\n" }],
  ["a deletion", { [path]: null }],
])("%s is read", async (_, files) => {
  const s = await stage();
  expect([verdict(await s.open(files)), steps(s)]).toEqual(["pass", ["review"]]);
});

test("a push has only its own files read, and a push of docs none", async () => {
  const s = await stage();
  const pr = await s.open(sound);
  await s.push(pr, typo);
  await s.push(pr, { "src/tax.js": "export const tax = 0.2;\n" });
  expect([verdict(pr), steps(s)]).toEqual(["pass", ["review", "review"]]);
  expect(s.models.calls[1].text).not.toContain("+export const total");
});

test("a remark that only the scout makes is verified too", async () => {
  const s = await stage();
  s.answer = (call) => (s.models.calls.length > 1 && stepOf(call) === "review" ? review() : findsDefect(defect)(call));
  expect(verdict(await s.open(broken))).toBe("blocked");
});

test("a remark that the panel refutes passes, and is not paid for again", async () => {
  const s = await stage();
  s.answer = (call) =>
    stepOf(call) === "verify" ? ruling("refuted") : review(s.models.calls.length === 1 ? [remark(defect)] : []);
  const pr = await s.open(broken);
  const { report } = await s.look(pr);
  expect([verdict(pr), report.selectivity.fired, s.models.calls.length]).toEqual(["pass", true, 5]);
});

test("a remark about code that is not there starts nothing", async () => {
  const s = await stage("engine", { answer: () => review([remark({ path, quote: "dropTables()" })]) });
  expect([verdict(await s.open(sound)), steps(s)]).toEqual(["pass", ["review"]]);
});

test("a failed scout is tried with another brand", async () => {
  const s = await stage("engine", { answer: (call) => (call.vendor === "anthropic" ? httpError(400) : clean(call)) });
  expect(verdict(await s.open(sound))).toBe("pass");
  expect(s.models.calls.map(({ vendor }) => vendor)).toEqual(["anthropic", "openai"]);
});

test("if every brand fails it is no pass, and a writer can have it tried again", async () => {
  const s = await stage("engine", { answer: () => httpError(400) });
  const pr = await s.open(sound);
  await s.look(pr);
  expect([verdict(pr), s.models.calls.length]).toEqual(["needs-human", 3]);
  s.answer = clean;
  await s.say(pr, "alice", "/converge");
  expect(verdict(pr)).toBe("pass");
});

const longLine = `export const words = "${"one two ".repeat(5000)}";\n`;
const words = (text) => ({ "src/words.js": text });

test.each([
  ["low-risk", longLine, `${longLine}export const none = [];\n`, "try again"],
  ["risky", "export const words = [];\n", longLine, "Start the review"],
])(
  "a %s change with a line too long to read needs a sign-off once the rest is read",
  async (_, before, after, retry) => {
    const s = await stage("engine", { files: words(before), answer: () => httpError(400) });
    const pr = await s.open({ ...sound, ...words(after) });
    expect(pr.summary()).toContain(retry);
    s.answer = clean;
    await s.say(pr, "alice", "/converge");
    expect(verdict(pr)).toBe("needs-human");
    expect(pr.summary()).toMatch(/too large for a model to read: .*words/);
    expect(pr.summary()).not.toContain(retry);
    await s.say(pr, "bob", "/converge approve it is a list of words");
    expect(verdict(pr)).toBe("pass");
  },
);

test("the author's brand does not scout while there is another", async () => {
  const s = await stage();
  await s.open(sound, byClaude);
  expect(s.models.calls.map(({ vendor }) => vendor)).toEqual(["openai"]);
});

describe("with only the author's own brand", () => {
  const ownBrand = () =>
    stage("engine", { vendors: ["anthropic"], answer: findsDefect({ ...defect, severity: "low" }) });

  test("that brand scouts", async () => {
    const s = await ownBrand();
    expect([verdict(await s.open(sound, byClaude)), steps(s)]).toEqual(["pass", ["review"]]);
  });

  test("its remark asks for a person, until the code is fixed", async () => {
    const s = await ownBrand();
    const pr = await s.open(broken, byClaude);
    expect([verdict(pr), steps(s)]).toEqual(["needs-human", ["review"]]);
    expect(pr.summary()).toContain(defect.title);
    await s.push(pr, sound);
    expect(verdict(pr)).toBe("pass");
  });

  test("that brand cannot refute the remark, but a sign-off clears it", async () => {
    const s = await ownBrand();
    const pr = await s.open(broken, byClaude);
    s.answer = (call) => (stepOf(call) === "verify" ? ruling("refuted") : findsDefect(defect)(call));
    await s.say(pr, "alice", "/converge review");
    expect(verdict(pr)).toBe("needs-human");
    await s.say(pr, "bob", "/converge approve it is meant");
    expect(verdict(pr)).toBe("pass");
  });
});

test("with no key it passes, and the summary says that no model read it", async () => {
  const s = await stage("engine", { vendors: [] });
  const pr = await s.open(broken);
  expect(verdict(pr)).toBe("pass");
  expect(pr.summary()).toContain("No model read it");
});

test.each([
  ["a writer's /converge runs the scout", "/converge", 1],
  ["a sign-off stands in for it", "/converge approve read it", 0],
])("a stranger's fork spends nothing: %s", async (_, command, calls) => {
  const s = await stage();
  const pr = await s.open(sound, { author: "dave", fork: true });
  await s.say(pr, "dave", "/converge");
  expect([verdict(pr), steps(s)]).toEqual(["needs-human", []]);
  await s.say(pr, "bob", command);
  expect([verdict(pr), s.models.calls.length]).toEqual(["pass", calls]);
});

test("scout: false restores the free skip", async () => {
  const s = await stage("engine", { config: "scout: false", answer: findsDefect(defect) });
  expect([verdict(await s.open(broken)), steps(s)]).toEqual(["pass", []]);
});

test("a change that becomes risky with no push gets the panel after the scout", async () => {
  const s = await stage();
  const pr = await s.open(sound);
  s.gh.commit("main", { ".github/converge.yml": "checks: { graceSeconds: 0 }\nsensitivePaths: [src/cart.js]\n" });
  await s.look(pr);
  expect([verdict(pr), s.models.calls.length]).toEqual(["pass", 4]);
});

test("a red check stops a round, unless a writer asks", async () => {
  const s = await stage();
  const pr = s.gh.open({ files: risky });
  pr.check("test", "failure");
  await s.look(pr);
  expect(steps(s)).toEqual([]);
  await s.say(pr, "alice", "/converge review");
  expect([verdict(pr), steps(s)]).toEqual(["blocked", ["review", "review", "review"]]);
});

test("panel.waitForChecks restores the wait", async () => {
  const s = await stage("engine", { config: "panel: { waitForChecks: true }" });
  const pr = s.gh.open({ files: sound });
  pr.check("test", "in_progress");
  await s.look(pr);
  expect(steps(s)).toEqual([]);
  pr.check("test");
  await s.look(pr);
  expect([verdict(pr), steps(s)]).toEqual(["pass", ["review"]]);
});
