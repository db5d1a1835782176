import { autonomyOf, coverageOf } from "../../src/gate/autonomy.js";
import { carryOver } from "../../src/panel/carry-over.js";
import { refusal } from "../support/models.js";
import { by, calm, cart, defect, file, round } from "./harness.js";
import { clean, findsDefect, minute, remark, review, verdict } from "./script.js";

const at = (risk) => ({ triage: { ...calm, impact: 0.5, risk } });
const seatOf = (call) => /Your seat is "(\w+)"/.exec(call.text)?.[1];
const seats = ({ calls }) => calls.map(seatOf).filter(Boolean);
const criticSays = (answer) => (call) => (seatOf(call) === "criticize" ? answer : minute());

test.each([
  [0.1, "analyze criticize resolve"],
  [0.2, "analyze criticize validate resolve"],
  [0.3, "analyze criticize suggest validate resolve"],
  [0.45, "analyze criticize suggest validate audit resolve"],
])("at risk %d a high-impact change passes through: %s", async (risk, stages) => {
  const result = await round([cart], clean, at(risk));
  expect(seats(result).join(" ")).toBe(stages);
  expect(result.clears).toBe(true);
});

test("UX, privacy and QA take part only where they apply", async () => {
  const files = [file("web/Form.tsx", "log(user.email);\n"), file("test/form.test.ts", "render();\n")];
  expect(seats(await round(files, clean, at(0.1)))).toEqual(expect.arrayContaining(["UX", "privacy", "QA"]));
});

test("it does not run on a change that would not pass, nor twice on one patch", async () => {
  expect(seats(await round([cart], findsDefect(defect), at(0.1)))).toEqual([]);
  const { record: previous } = await round([cart], clean, at(0.1));
  expect((await round([cart], clean, { ...at(0.1), previous })).calls).toEqual([]);
});

test("its findings go through Verify, and an objection ends with a refuted one", async () => {
  const board = criticSays(minute(false, [remark(defect)]));
  const heard = (ruling) =>
    round(
      [cart],
      by({ board, verify: () => verdict(ruling) }, () => review()),
      at(0.3),
    );
  expect((await heard("confirmed")).findings).toMatchObject([{ blocking: true }]);
  expect((await heard("refuted")).clears).toBe(true);
});

test("an objection lowers certainty", async () => {
  const result = await round([cart], by({ board: criticSays(minute(false)) }, clean), at(0.3));
  expect(result).toMatchObject({ factors: { certainty: 0.7 }, clears: false, covered: true, boardDue: false });
  expect(result.why).toContain("the board did not agree");
});

test.each([
  ["gets no answer for a seat", by({ board: criticSays(refusal()) }, clean), {}, "1 gave no answer"],
  ["is interrupted", clean, { interrupted: async () => true }, "a push or a hold came in"],
])(
  "a board that %s did not finish, which is no disagreement, and a later round finishes it",
  async (_, answer, more, note) => {
    const cut = await round([cart], answer, { ...at(0.3), ...more });
    expect(cut).toMatchObject({ clears: false, covered: false, boardDue: false });
    expect(cut.why).toContain("did not finish");
    expect(cut.notes).toContain(note);
    expect((await round([cart], clean, { ...at(0.3), previous: cut.record })).clears).toBe(true);
  },
);

test("another model takes the seat of one that is down", async () => {
  const { clears } = await round([cart], (call) => (call.vendor === "openai" ? refusal() : clean(call)), at(0.3));
  expect(clears).toBe(true);
});

const standing = (files, record, dismissed = new Set()) =>
  autonomyOf({ coverage: coverageOf(files, record), record, dismissed, ...at(0.1) });

test.each([
  ["the trio", findsDefect(defect)],
  [
    "the board",
    by({ review: () => review(), board: criticSays(minute(false, [remark(defect)])) }, findsDefect(defect)),
  ],
])("once what %s found is dismissed, the board is due, and the next round runs it", async (_, answer) => {
  const { record: previous, findings, boardDue } = await round([cart], answer, at(0.1));
  expect(boardDue).toBe(false);
  const dismissed = new Set([findings[0].id]);
  expect(standing([cart], previous, dismissed)).toMatchObject({ boardDue: true, covered: false, clears: false });
  const next = await round([cart], answer, { ...at(0.1), previous, dismissed });
  expect(next).toMatchObject({ steps: ["board", "board", "board"], boardDue: false, clears: true });
});

test("a board that agreed to an earlier patch does not count for one whose finding is dismissed", async () => {
  const tax = file("src/tax.js", "export const rate = 0.2;\n");
  const { record: previous } = await round([tax], clean, at(0.1));
  const { record, findings } = await round([tax, cart], findsDefect(defect), { ...at(0.1), previous });
  expect(standing([tax, cart], record, new Set([findings[0].id])).boardDue).toBe(true);
});

test("a board that agreed still counts when a file leaves the change", async () => {
  const tax = file("src/tax.js", "export const rate = 0.2;\n");
  const { record } = await round([tax, cart], clean, at(0.1));
  expect(standing([cart], carryOver(record, { files: [cart] }, [cart])).clears).toBe(true);
});

test("a change whose impact rose after its round needs the board", async () => {
  expect(standing([cart], (await round([cart], clean)).record).boardDue).toBe(true);
});

test("the context is marked for caching only for a model that is asked again", async () => {
  const marked = ({ calls }) => calls.filter(({ body }) => JSON.stringify(body).includes("cache_control")).map(seatOf);
  expect(marked(await round([cart], clean, at(0.1)))).toEqual([]);
  expect(marked(await round([cart], clean, at(0.2)))).toEqual(["analyze", "resolve"]);
});
