import { gatePull } from "../../src/engine/pull/run.js";
import { Stale } from "../../src/github/errors.js";
import { encodeLedger } from "../../src/ledger/format.js";
import { emptyLedger, ledgerVersion } from "../../src/ledger/ledger.js";
import { attachment, mark, pack } from "../../src/ledger/marks.js";
import { findsDefect, stepOf } from "../panel/script.js";
import { faults } from "../support/github/index.js";
import { buggy, defect, leak, risky, typo, workflowChange } from "./changes.js";
import { inlineComments, ownReviews, replies, stage, summaries, verdict } from "./stage.js";
import { engineDeps } from "./deps.js";

describe("a lost ledger", () => {
  const losses = {
    deleted: (pr) => pr.deleteComment(pr.summaryComment()),
    "edited by a writer": (pr) =>
      pr.editComment(pr.summaryComment(), "alice", `${mark("summary")}\n${attachment(encodeLedger(emptyLedger))}`),
    damaged: (pr) => (pr.summaryComment().body = pr.summary().replace(/ledger \S{20}/, "ledger ")),
  };

  test.each(Object.entries(losses))("%s, it turns nothing green", async (_, lose) => {
    const t = await stage("engine", { answer: findsDefect(defect) });
    const [held, blocked] = [await t.open(typo), await t.open(buggy)];
    await t.say(held, "bob", "/converge hold\n/converge help");

    // The critics miss it this time, and only the re-check of the recovered finding sees it.
    const finds = t.answer;
    t.answer = (call) => (stepOf(call) === "review" ? { findings: [], need: [] } : finds(call));
    for (const pr of [held, blocked]) {
      lose(pr);
      await t.look(pr);
    }
    expect([verdict(held), replies(held).length]).toEqual(["needs-human", 1]);
    expect([verdict(blocked), inlineComments(blocked).length, summaries(blocked).length]).toEqual(["blocked", 1, 1]);
  });

  test("a person's imitation of the summary is not read", async () => {
    const t = await stage();
    const pr = await t.open(workflowChange);
    await t.say(pr, "bob", "/converge approve fine");
    const signed = pr.summary();
    pr.deleteComment(pr.summaryComment());
    pr.comment("alice", signed);
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });

  test("a newer release's ledger is refused, and kept", async () => {
    const t = await stage();
    const pr = await t.open(typo);
    const newer = attachment(pack({ version: ledgerVersion + 1 }));
    pr.summaryComment().body = `${mark("summary")}\n${newer}`;
    await expect(t.look(pr)).rejects.toThrow("Upgrade");
    expect([pr.status().state, pr.summary()]).toEqual(["error", expect.stringContaining(newer)]);
  });

  test("a spell of broken config loses nothing", async () => {
    const t = await stage();
    const pr = await t.open(risky);
    const config = t.gh.read(".github/converge.yml");
    t.gh.commit("main", { ".github/converge.yml": "nonsense: [" });
    await expect(t.look(pr)).rejects.toThrow("not valid");
    t.gh.commit("main", { ".github/converge.yml": config });
    await t.look(pr);
    expect([verdict(pr), t.models.calls.length]).toEqual(["pass", 3]);
  });
});

describe("a failing GitHub", () => {
  test.each(["issues/create-comment", "pulls/create-review", "issues/update-comment", "repos/create-commit-status"])(
    "%s that times out after it took effect is not repeated, and no panel is paid for twice",
    async (operation) => {
      const t = await stage("engine", { answer: findsDefect(defect) });
      t.gh.fail(operation, faults.drop(), { after: true });
      const pr = await t.open(buggy);
      expect([verdict(pr), summaries(pr).length, ownReviews(pr).length, t.models.calls.length]).toEqual([
        "blocked",
        1,
        1,
        4,
      ]);
    },
  );

  test.each([403, 429])("a rate limit (%s) is waited out", async (status) => {
    const t = await stage();
    t.gh.fail("graphql", faults.rateLimit(status, 1));
    expect(verdict(await t.open(typo))).toBe("pass");
  });

  test("a green does not outlive a look that could not finish", async () => {
    const t = await stage();
    const pr = await t.open(typo);
    pr.comment("bob", "/converge hold");
    t.gh.fail("repos/get-collaborator-permission-level", faults.serverError(), { times: 3 });
    await expect(t.look(pr)).rejects.toThrow();
    expect(pr.status().state).toBe("error");
    await t.look(pr);
    expect(verdict(pr)).toBe("needs-human");
  });

  test("no green is posted until the ledger is saved", async () => {
    const t = await stage();
    t.gh.fail("issues/create-comment", faults.serverError(), { times: 3 });
    await expect(t.open(typo)).rejects.toThrow();
    expect(t.gh.statuses).toEqual([]);
  });

  test("a review whose anchors are refused is posted without them", async () => {
    const t = await stage("engine", { answer: findsDefect(defect) });
    t.gh.fail("pulls/create-review", { status: 422, body: { message: "Line could not be resolved" } });
    const pr = await t.open(buggy);
    expect([ownReviews(pr)[0].body, inlineComments(pr)]).toEqual([expect.stringContaining(defect.title), []]);
  });

  test("a secret in an early commit is found when the series of patches is too large", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: leak });
    pr.push({ "src/client.js": null });
    t.gh.fail("pulls/get", { status: 406, body: { message: "too_large" } });
    await t.look(pr);
    expect(verdict(pr)).toBe("blocked");
  });

  test("a push during the panel leaves the old head without a green, and the new one judged", async () => {
    const t = await stage("engine", { answer: findsDefect(defect) });
    const pr = t.gh.open({ files: risky });
    const [old, answer] = [pr.head, t.answer];
    t.answer = (call) => {
      if (pr.head === old) pr.push(buggy);
      return answer(call);
    };
    await t.look(pr);
    expect([verdict(t.gh.at(old)), verdict(pr)]).toEqual(["pending", "blocked"]);
  });

  test("a hold that comes in during a slow scan is seen before the status is written", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    const beforeScan = async () => void (pr.comment("bob", "/converge hold"), t.wait(1));
    await t.look(pr, { beforeScan });
    expect(t.gh.statuses.map(({ state }) => state)).toEqual(["pending"]);
  });

  test("a field that this GitHub lacks is an error, and not trouble that will pass", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    t.gh.fail("graphql", {
      status: 200,
      body: { errors: [{ message: "Field 'x' doesn't exist on type 'PullRequest'" }] },
    });
    await expect(gatePull({ number: pr.number, head: pr.head }, engineDeps(t.gh, {}))).rejects.toThrow();
    expect(pr.status().state).toBe("error");
  });

  test("commands that are cut short twice go to a person", async () => {
    const t = await stage("engine", { config: "commands: { test: sleep 9999 }\n" });
    const pr = t.gh.open({ files: typo });
    const checkOut = () => Promise.reject(new Stale("killed"));
    for (let tries = 0; tries < 2; tries++) await expect(t.look(pr, { checkOut })).rejects.toThrow();
    await t.look(pr, { checkOut });
    expect(pr.status().description).toContain("cut short twice");
  });

  test("two forks on one head keep the worse verdict, whichever was judged last", async () => {
    const t = await stage();
    const first = t.gh.open({ files: typo, author: "dave", fork: true });
    const second = t.gh.open({ headSha: first.head, author: "erin", fork: true });
    first.review("bob", "REQUEST_CHANGES", "No.");
    await t.look(first);
    await t.say(second, "bob", "/converge hold");
    first.review("bob");
    await t.look(first);
    expect(verdict(second)).toBe("needs-human");
  });

  test("two runs at once end with one summary", async () => {
    const t = await stage();
    const pr = t.gh.open({ files: typo });
    await Promise.all([t.look(pr), t.look(pr)]);
    await t.look(pr);
    expect([verdict(pr), summaries(pr).length]).toEqual(["pass", 1]);
  });
});
