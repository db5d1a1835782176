import { checks } from "../../src/gate/g3-checks.js";
import { input, job } from "../gate/input.js";

const names = Array.from({ length: 20 }, (_, index) => `job ${index + 10}`);

/** The distinct reasons that G3 gives while the jobs end one by one. Each new reason would cost a write. */
function reasonsWhileEnding(given) {
  const withEnded = (ended) => names.map((name, index) => job(name, index < ended ? "passed" : "running"));
  return [...new Set(names.map((_, ended) => checks(input({ ...given, checks: withEnded(ended) })).reason))];
}

test("a wait names the workflow, and stays the same as its jobs end", () => {
  expect(reasonsWhileEnding()).toEqual(["Expecting the results of `CI`."]);
});

test("a wait names the required checks, and stays the same as they end", () => {
  expect(reasonsWhileEnding({ config: { checks: { required: names } } })).toEqual([
    "Expecting the results of `job 10`, `job 11`, `job 12` and others.",
  ]);
});
