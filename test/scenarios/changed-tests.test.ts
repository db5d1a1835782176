import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { inlineComments, stage, verdict } from "./stage.js";

const change = (expected) => ({
  "lib/two.cjs": "module.exports = 1 + 1;\n",
  "test/two.test.cjs": `require("node:assert").equal(${expected}, 2);\n`,
});

/** `seen` is the verdict that stood each time a copy was asked for. */
async function start(files, { commands = "", ...details } = {}) {
  const t = await stage("engine", { config: `commands:\n  testFile: node {file}\n${commands}` });
  const pr = t.gh.open({ files, ...details });
  pr.check("test");
  const seen = [];
  const look = (make = (head) => sandboxOf(t.gh.checkout(head), head, process.env)) =>
    t.look(pr, { checkOut: async (head) => (seen.push(verdict(pr)), make(head)), warn: (text) => (t.logs += text) });
  return { t, pr, seen, look };
}

test("tests that notice nothing get advice in the summary after the verdict, and a dismissal outlasts a push", async () => {
  const { t, pr, seen, look } = await start(change("2"));
  await look();
  await look();
  expect([seen, verdict(pr), inlineComments(pr)]).toEqual([["pass"], "pass", []]);
  expect(pr.summary()).toContain(
    "#### Findings\n\n- ⚪ **The changed tests also pass without this change** · [`test/two.test.cjs:1`]",
  );

  await t.say(pr, "alice", `/converge dismiss ${/id `(\w{8})`/.exec(pr.summary())[1]} a refactoring`);
  pr.push(change("1 + 1"));
  pr.check("test");
  await look();
  expect(pr.summary()).toContain("1 finding answered or dismissed");
  expect(pr.summary()).not.toContain("#### Findings");
});

test("a copy that cannot be made is a warning, and is not tried again", async () => {
  const { t, pr, seen, look } = await start(change("2"));
  await look(() => Promise.reject(new Error("No space left.")));
  await look();
  expect([seen, verdict(pr)]).toEqual([["pass"], "pass"]);
  expect(t.logs).toContain("No space left.");
});

test.each([
  ["a fork", change("2"), { author: "dave", fork: true }, 0],
  ["a change with no test", { "lib/two.cjs": "module.exports = 2;\n" }, {}, 0],
  ["a change whose commands fail, but for those", change("2"), { commands: "  lint: exit 1\n" }, 1],
])("no copy is made for %s", async (_, files, details, copies) => {
  const { pr, seen, look } = await start(files, details);
  await look();
  expect(seen).toHaveLength(copies);
  expect(pr.summary()).not.toContain("also pass");
});
