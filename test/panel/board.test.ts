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

test("UX, privacy and QA sit only where they apply", async () => {
  const files = [file("web/Form.tsx", "log(user.email);\n"), file("test/form.test.ts", "render();\n")];
  expect(seats(await round(files, clean, at(0.1)))).toEqual(expect.arrayContaining(["UX", "privacy", "QA"]));
});

test("it does not sit on a change that would not pass, nor twice on one patch", async () => {
  expect(seats(await round([cart], findsDefect(defect), at(0.1)))).toEqual([]);
  const { record: previous } = await round([cart], clean, at(0.1));
  expect((await round([cart], clean, { ...at(0.1), previous })).calls).toEqual([]);
});

test("its findings go through Verify, and an objection falls with a refuted one", async () => {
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

test.each([
  ["an objection", minute(false)],
  ["a seat that gives no answer", refusal()],
])("%s lowers certainty", async (_, answer) => {
  const { factors, clears, why } = await round([cart], by({ board: criticSays(answer) }, clean), at(0.3));
  expect(factors.certainty).toBe(0.7);
  expect(clears).toBe(false);
  expect(why).toContain("the board did not agree");
});
