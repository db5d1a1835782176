import { decodeLedger } from "../../src/ledger/format.js";
import { findsDefect, stepOf } from "../panel/script.js";
import { buggy, defect, leak, risky, sessionPath, stillBuggy, token, typo } from "./changes.js";
import { findingIds, inlineComments, ownReviews, stage, summaries, verdict } from "./stage.js";

describe.each(["Action", "App"])("through the %s", (mode) => {
  test("a typo fix goes green with no model call, and a second run writes nothing", async () => {
    const t = await stage(mode);
    const pr = await t.open(typo);
    expect(verdict(pr)).toBe("pass");
    expect(pr.summary()).toContain("Ready to merge");
    expect(t.models.calls).toEqual([]);
    expect(pr.reviews).toEqual([]);

    t.gh.requests.length = 0;
    await t.look(pr);
    expect(t.gh.writes()).toEqual([]);
    expect(t.gh.requests.length).toBeGreaterThan(0);
    expect(t.gh.requests.length).toBeLessThanOrEqual(4);
  });

  test("a risky change gets three brands and one ranked review", async () => {
    const minor = {
      path: "src/cart.js",
      quote: "items.length - 1",
      severity: "medium",
      title: "The last item is not counted",
    };
    const t = await stage(mode, { answer: findsDefect(minor, defect) });
    const base = t.answer;
    t.answer = (call) =>
      stepOf(call) === "verify" && call.text.includes(minor.title) ? { ...base(call), severity: "medium" } : base(call);
    const pr = await t.open({ ...buggy, "src/cart.js": "export const total = (items) => items.length - 1;\n" });

    const critics = t.models.calls.filter((call) => stepOf(call) === "review");
    expect(critics.map(({ vendor }) => vendor).sort()).toEqual(["anthropic", "gemini", "openai"]);
    expect(pr.reviews).toHaveLength(1);
    expect(pr.reviews[0].state).toBe("COMMENTED");
    expect(inlineComments(pr).map(({ path }) => path)).toEqual([sessionPath, "src/cart.js"]);

    const calls = t.models.calls.length;
    t.gh.requests.length = 0;
    await t.look(pr);
    expect([t.gh.writes(), t.models.calls.length]).toEqual([[], calls]);
  });

  test("a confirmed defect blocks, and its suggestion clears it", async () => {
    const t = await stage(mode, { answer: findsDefect(defect) });
    const pr = await t.open(buggy);
    expect(pr.status()).toMatchObject({ state: "failure", description: expect.stringContaining(defect.title) });

    pr.applySuggestion(inlineComments(pr)[0]);
    pr.check("test");
    await t.look(pr);
    expect(pr.read(sessionPath)).toBe(risky[sessionPath]);
    expect(verdict(pr)).toBe("pass");
    expect(summaries(pr)).toHaveLength(1);
  });

  test("a leaked token blocks and appears nowhere, and removing it in a later commit is no cure", async () => {
    const t = await stage(mode);
    const pr = await t.open({ ...risky, ...leak });
    expect(verdict(pr)).toBe("blocked");
    await t.say(pr, "bob", `/converge dismiss ${findingIds(pr)[0]} it is revoked`);
    expect(verdict(pr)).toBe("pass");
    expect(t.models.calls).toHaveLength(3);

    const other = await t.open(leak);
    await t.push(other, { "src/client.js": "export const auth = process.env.AUTH;\n" });
    expect(verdict(other)).toBe("blocked");

    const ledgers = [pr, other].map((each) => decodeLedger(/converge:ledger (\S+)/.exec(each.summary())[1]));
    expect(JSON.stringify([t.gh.writes(), t.models.calls, t.logs, ledgers])).not.toContain(token.slice(4, 20));
  });

  test("code that Claude wrote is never sent to Claude", async () => {
    const t = await stage(mode, { answer: findsDefect(defect) });
    const pr = await t.open(buggy, { message: "Expire sessions\n\nCo-Authored-By: Claude <noreply@anthropic.com>" });
    expect(verdict(pr)).toBe("blocked");
    expect(new Set(t.models.calls.map(({ vendor }) => vendor))).toEqual(new Set(["openai", "gemini"]));
  });

  test("five pushes end green with no finding posted twice, and neither a rebase nor docs cost a call", async () => {
    const t = await stage(mode, { answer: findsDefect(defect) });
    const pr = await t.open(buggy);
    await t.push(pr, stillBuggy);
    expect(verdict(pr)).toBe("blocked");

    const calls = t.models.calls.length;
    t.gh.commit("main", { "docs/news.md": "News.\n" });
    pr.rebase();
    pr.check("test");
    await t.look(pr);
    await t.push(pr, typo);
    expect([verdict(pr), t.models.calls.length]).toEqual(["blocked", calls]);

    await t.push(pr, risky);
    expect(verdict(pr)).toBe("pass");
    expect([ownReviews(pr).length, findingIds(pr).length]).toEqual([1, 1]);
  });

  test("the panel runs while CI does, and CI's end costs no call", async () => {
    const t = await stage(mode);
    const pr = t.gh.open({ files: risky });
    pr.check("test", "in_progress");
    await t.send("pull_request", "opened", pr);
    expect([verdict(pr), t.models.calls.length]).toEqual(["pending", 3]);

    await t.send("workflow_run", "completed", pr.check("test"));
    expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 3]);
  });

  test("a hold that comes in while the panel sits is seen before the status is written", async () => {
    const t = await stage(mode);
    const pr = t.gh.open({ files: risky });
    const answer = t.answer;
    t.answer = (call) => {
      if (t.models.calls.length <= 1) pr.comment("bob", "/converge hold wait for legal");
      return answer(call);
    };
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
    expect(t.gh.statuses.filter(({ state }) => state === "success")).toEqual([]);
  });

  test("a broken config is an error that names the cure, and its repair can merge", async () => {
    const t = await stage(mode, { config: "sensitivty: high\n" });
    const pr = await t.open(typo);
    expect(pr.status().state).toBe("error");
    expect(pr.summary()).toContain("Did you mean `sensitivity`?");
    expect(t.logs).not.toMatch(/\n\s+at .*\.js/);

    const repair = t.gh.open({ files: { ".github/converge.yml": "sensitivity: high\n" } });
    repair.review("bob");
    await t.look(repair);
    expect(verdict(repair)).toBe("pass");
  });
});
