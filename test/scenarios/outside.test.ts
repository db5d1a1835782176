import { clean, rechecked, remark, review, stepOf, verdict as ruling } from "../panel/script.js";
import { refusal } from "../support/models.js";
import { findingIds, inlineComments, stage, verdict } from "./stage.js";

const price = (line) => `export function priceOf(item) {\n${line}\n}\n`;
const changed = "  return { amount: item.cents };";
const broken = "  return priceOf(item) * count;";
const bill = `import { priceOf } from "./price.js";\n\nexport function bill(item, count) {\n${broken}\n}\n`;
const files = { "src/price.js": price("  return item.cents;"), "src/bill.js": bill };

const answer = (severity) => (call) => {
  const isBroken = call.text.includes(`+${changed}`) && !call.text.includes(".amount * count");
  const caller = { path: "src/bill.js", quote: broken, severity, title: "Every bill is NaN" };
  const steps = {
    review: () => review(isBroken ? [remark(caller)] : []),
    verify: () => ruling("confirmed", { cause: { path: "src/price.js", line: 2, quote: changed } }),
    recheck: () => rechecked(!isBroken),
  };
  return (steps[stepOf(call)] ?? clean)(call);
};

test.each(["high", "medium"])("a %s finding on a broken caller holds until the caller is fixed", async (severity) => {
  const t = await stage("engine", { files, answer: answer(severity) });
  const pr = await t.open({ "src/price.js": price(changed) });
  expect(verdict(pr)).toBe("blocked");
  expect(inlineComments(pr)).toMatchObject([
    { path: "src/price.js", line: 2, body: expect.stringContaining("src/bill.js:4") },
  ]);

  // The critics miss it this time, so only the recovered finding can hold.
  t.answer = (call) => (stepOf(call) === "review" ? review() : answer(severity)(call));
  pr.deleteComment(pr.summaryComment());
  await t.look(pr);
  expect([verdict(pr), pr.summary()]).toEqual(["blocked", expect.stringContaining("src/bill.js:4")]);

  await t.push(pr, { "src/bill.js": bill.replace("(item) *", "(item).amount *") });
  expect(pr.summary()).not.toContain("src/bill.js:4");
  expect(verdict(pr)).not.toBe("blocked");

  await t.push(pr, { "src/bill.js": bill });
  expect(verdict(pr)).toBe("blocked");

  await t.push(pr, { "src/price.js": price("  return item.cents ?? 0;") });
  expect(verdict(pr)).not.toBe("blocked");
  expect(inlineComments(pr)).toHaveLength(1);
});

test.each(["explain", "fix"])("`%s` shows its model the cause and the broken caller", async (command) => {
  const t = await stage("engine", { files, answer: answer("high") });
  const pr = await t.open({ "src/price.js": price(changed) });
  t.models.calls.length = 0;
  t.answer = () => refusal();
  await t.say(pr, "bob", `/converge ${command} ${findingIds(pr)[0]}`);
  expect(t.models.calls[0].text).toContain(changed);
  expect(t.models.calls[0].text).toContain("export function bill(item, count)");
});
