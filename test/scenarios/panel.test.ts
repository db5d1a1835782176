import { findsDefect, rechecked, stepOf } from "../panel/script.js";
import { buggy, defect, sessionPath } from "./changes.js";
import { findingIds, stage, verdict } from "./stage.js";

const finds = findsDefect(defect);
const steps = (t, step) => t.models.calls.filter((call) => stepOf(call) === step);

test("a high-impact change whose finding is dismissed goes before the board, once", async () => {
  const t = await stage("engine", { answer: finds });
  const pr = await t.open({ ...buggy, "migrations/001_index.sql": "create index by_user on sessions (user_id);\n" });
  expect([verdict(pr), steps(t, "board")]).toEqual(["blocked", []]);
  await t.say(pr, "bob", `/converge dismiss ${findingIds(pr)[0]} it is intended`);
  const seats = steps(t, "board").length;
  expect(seats).toBeGreaterThanOrEqual(3);
  await t.say(pr, "bob", "/converge");
  expect(steps(t, "board")).toHaveLength(seats);
});

test("a blocking line that moves to a file of the base still blocks", async () => {
  const t = await stage("engine", { answer: finds, files: { "src/other.js": "export const other = 1;\n" } });
  const pr = await t.open(buggy);
  t.answer = findsDefect({ ...defect, path: "src/other.js" });
  await t.push(pr, { [sessionPath]: null, "src/other.js": `export const other = 1;\n${buggy[sessionPath]}` });
  expect([verdict(pr), findingIds(pr).length]).toEqual(["blocked", 1]);
});

test("an unrelated push closes nothing on the models' bare word", async () => {
  const t = await stage("engine", { answer: finds });
  const pr = await t.open(buggy);
  t.answer = (call) => (stepOf(call) === "recheck" ? rechecked(true) : finds(call));
  await t.push(pr, { "src/other.js": "export const other = 1;\n" });
  expect(verdict(pr)).toBe("blocked");
});
