import { risky, token, typo, workflowChange } from "./changes.js";
import { stage, verdict } from "./stage.js";

test("a secret that is pasted into the description during a run is scanned", async () => {
  const t = await stage();
  const pr = t.gh.open({ files: risky });
  const { answer } = t;
  t.answer = (call) => (pr.edit({ body: `Try it with ${token}` }), answer(call));
  await t.look(pr);
  expect(verdict(pr)).toBe("needs-human");
});

test("a hold that follows a release before any run outlives its comment and the summary", async () => {
  const t = await stage();
  const pr = await t.open(typo);
  const first = await t.say(pr, "bob", "/converge hold");
  t.wait(1);
  pr.comment("bob", "/converge release");
  const second = await t.say(pr, "bob", "/converge hold");
  for (const comment of [first, second, pr.summaryComment()]) pr.deleteComment(comment);
  await t.look(pr);
  expect(verdict(pr)).toBe("needs-human");
});

test("code that is taken out and put back is reviewed again without being asked", async () => {
  const code = { "src/auth/rule.rb": "valid = expiry > now\n" };
  const t = await stage();
  const pr = await t.open({ ...typo, ...code });
  await t.push(pr, { "src/auth/rule.rb": null });
  await t.push(pr, code);
  expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 6]);
});

test("a sign-off of a version that was shown only briefly does not go to the one before it", async () => {
  const t = await stage();
  const pr = await t.open(workflowChange);
  t.wait(5);
  await t.push(pr, { ".github/workflows/ci.yml": "on: pull_request\njobs: {}\n" });
  pr.comment("bob", "/converge approve this version");
  t.wait(0.1);
  pr.editComment(pr.summaryComment(), "converge[bot]", `${pr.summary()}\n`);
  await t.push(pr, workflowChange);
  expect(verdict(pr)).toBe("needs-human");
});

test("past the hourly limit only the hold in a comment is taken", async () => {
  const t = await stage();
  const pr = await t.open(typo);
  for (let count = 0; count < 30; count++) pr.comment("bob", "/converge status");
  await t.say(pr, "bob", "/converge hold\n/converge release");
  expect(verdict(pr)).toBe("needs-human");
});
