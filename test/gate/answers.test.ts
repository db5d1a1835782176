import { postKey } from "../../src/core/snapshot.js";
import { dismissedIds } from "../../src/gate/findings.js";
import { clean } from "../../src/gate/g2-clean.js";
import { botsConverged } from "../../src/gate/g6-bots.js";
import { judge } from "../../src/gate/judge.js";
import { recordAnswers } from "../../src/gate/record-answers.js";
import { loadLedger } from "../../src/ledger/load.js";
import { mark } from "../../src/ledger/marks.js";
import { planFor } from "../../src/plan/plan.js";
import { jsonReport } from "../../src/report/json.js";
import { renderSummary } from "../../src/report/summary.js";
import {
  comment,
  fail,
  finding,
  input,
  minor,
  needs,
  now,
  ownComment,
  panelFound,
  pass,
  pending,
  review,
  thread,
} from "./input.js";

const { id } = finding();
const command = (name = id) => `/converge dismiss ${name} <reason>`;
const confirmed = { ...minor, ruling: { outcome: "confirmed", by: "a model", reason: "Traced." } };
const found = (more, ledger) => ({
  ledger: { panel: panelFound({ ...confirmed, ...more }), ...ledger },
  diff: { anchored: [id] },
});
const threadWith = (replies, more) => ({ threads: [thread([ownComment(mark("finding", id)), ...replies], more)] });
const said = (body, author = "alice", more = {}) => threadWith([comment(author, body, more)]);
const answered = said("It is intended.");
const level = (needsAnswer) => ({ config: { panel: { needsAnswer } } });
const check = (_, given, expected) => expect(botsConverged(input({ ...found(), ...given }))).toMatchObject(expected);

function writes(given) {
  const state = input(given);
  const plan = planFor(
    { ...state, report: judge(state).report, replies: [] },
    { siblings: [], queue: [], pushesStartCi: true },
  );
  const [summary, review] = ["comment", "review"].map((name) => plan.find(({ kind }) => kind === name));
  const reviews = review ? [ownComment(review.body, { kind: "review", state: "COMMENTED", commit: "head" })] : [];
  return { summary: summary.body, review, reviews: [...state.snapshot.reviews, ...reviews] };
}

describe("which finding holds G6", () => {
  test.each([
    ["a confirmed medium one", {}, fail],
    ["even after a sign-off", { reviews: [review("bob")] }, fail],
    ["not a low one", found({ severity: "low" }), pass],
    ["not an unverified one", found({ ruling: undefined }), pass],
    ["not a contested one", found({ ruling: { ...confirmed.ruling, outcome: "contested" } }), pass],
    ["not advice", found({ advice: true }), pass],
    ["not a fixed one", found({ state: "fixed" }), pass],
    ["not a medium one where the level is high", level("high"), pass],
    ["a low one where the level is low", { ...found({ severity: "low" }), ...level("low") }, fail],
  ])("%s", check);
});

describe("what answers it", () => {
  test.each([
    ["the author's reply", answered, pass],
    ["another writer's reply", said("Fine.", "bob"), pass],
    ["a reply in an outdated thread", threadWith(["bob"], { outdated: true }), pass],
    ["a reply that also asks for the status", said("Intended.\r\n/Converge status"), pass],
    ...["👍", ":thumbsup:", "+1", "![yes](a.gif)"].map((body) => [`not a bare ${body}`, said(body), fail]),
    ["a reply in any script", said("👍 故意的"), pass],
    ["a reply below a quote", said("> Expired\r\n\r\nIntended."), pass],
    ["a writer who resolves the thread", threadWith([], { resolvedBy: "alice" }), pass],
    ["a dismissal", found({}, { dismissals: [{ id, by: "alice", reason: "Fine", major: false }] }), pass],
    ["not a stranger", said("Fine.", "dave"), fail],
    ["not an author without write access", { ...said("Fine.", "dave"), author: "dave", fork: true }, fail],
    ["nor one who resolves it", { ...threadWith([], { resolvedBy: "dave" }), author: "dave" }, fail],
    ["not a bot", said("Fine.", "helper[bot]"), fail],
    ["not a command", said("/converge status"), fail],
    ["not a request for a fix", said("Good catch.\n/converge fix"), fail],
    ["not a question for the mentor", said(`/converge explain ${id}\nWhy?`), fail],
    ["not blanks", said(" \r\n\u200b&nbsp;"), fail],
    ["not a hidden comment", said("<!-- fine\nby me -->"), fail],
    ["not a bare quote", said("> Expired sessions pass"), fail],
    ["not Converge's own reply under a writer's token", said(`${mark("reply", "key")}\nA lesson.`), fail],
    ["not words that someone else put there", said("Fine.", "bob", { edit: { by: "helper[bot]", at: now } }), fail],
    ["not a comment outside the thread", { comments: [comment("bob", "Fine.")] }, fail],
    ["no reply, once it is high", { ...said("Fine.", "olga"), ...found({ severity: "high", blocking: true }) }, fail],
  ])("%s", check);

  test("an answered finding is set aside for the panel, and a low one with a reply is not", () => {
    expect([...dismissedIds(input({ ...found(), ...answered }))]).toEqual([id]);
    expect([...dismissedIds(input({ ...found({ severity: "low" }), ...answered }))]).toEqual([]);
  });

  test("G2 leaves its thread to G6", () => {
    expect(clean(input({ ...found(), ...threadWith([]), rules: { conversations: true } }))).toMatchObject(pass);
  });
});

describe("after a push", () => {
  const pushed = { diff: { reviewableHash: "new code" } };
  const withheld = (remedy) => ({ ...pushed, panel: { state: "withheld", why: "", remedy } });
  test("G6 waits for the re-check", () =>
    expect(botsConverged(input({ ...found(), ...pushed }), pending)).toMatchObject(pending));

  test.each([
    ["sign-off", "answer"],
    ["run-panel", "recheck"],
    ["grant-round", "grant-round"],
  ])("where the panel is withheld (%s), an answer is offered and clears it", (given, remedy) => {
    check("", withheld(given), needs(remedy));
    expect(writes({ ...found(), ...withheld(given) }).summary).toContain(
      `say so in its thread if it has one, or comment \`${command()}\``,
    );
    check("", { ...withheld(given), ...answered }, pass);
  });
});

describe("the record", () => {
  test.each([
    ["answered", answered],
    ["resolved", threadWith([], { resolvedBy: "alice" })],
  ])("says who %s, once", (outcome, given) => {
    const state = input({ ...found(), ...given });
    const ledger = recordAnswers({ ...state, ledger: recordAnswers(state) });
    expect(ledger.audit).toEqual([{ at: now, text: `alice ${outcome} finding \`${id}\`` }]);
    expect(jsonReport(judge(state).report)).toMatchObject({ findings: [], closed: [{ id, outcome, by: "alice" }] });
    expect(writes({ ...found(), ...given }).summary).toContain(`${outcome} by \`alice\``);
  });

  const dismissals = [{ id, by: "alice", reason: "Later", major: false, key: "comment-1.0" }];
  test.each([
    ["a reply", answered, {}],
    ["a resolved thread", threadWith([], { resolvedBy: "alice" }), {}],
    ["a dismissal", {}, { dismissals }],
  ])("%s does not answer a finding that returns after a fix, even if the ledger is lost", (_, given, more) => {
    const { reviews } = writes(found());
    const whileFixed = recordAnswers(input({ ...found({ state: "fixed" }, more), ...given }));
    const returned = { ...given, reviews, ledger: { ...whileFixed, panel: found().ledger.panel } };
    check("", returned, fail);

    const after = { ...returned, reviews: writes(returned).reviews };
    expect(writes(after).review).toBeUndefined();
    const restored = loadLedger(input(after).snapshot, undefined);
    check("", { ...after, ledger: { ...restored, ...more } }, needs("recheck"));
  });

  test("a reply to a low finding does not answer it once it is medium", () => {
    const whileLow = recordAnswers(input({ ...found({ severity: "low" }), ...answered }));
    check("", { ...answered, ledger: { ...whileLow, panel: found().ledger.panel } }, fail);
  });

  test("a new reply answers one that has returned", () => {
    const [old, fresh] = [comment("alice", "Fixed."), comment("alice", "Needed after all.")];
    const lapsedAnswers = [postKey({ ...old, kind: "thread" })];
    check("", { ...found({}, { lapsedAnswers }), ...threadWith([old, fresh]) }, pass);
  });

  test("a finding that becomes high is backed up again", () => {
    const { reviews } = writes({ ...found({ severity: "high", blocking: true }), reviews: writes(found()).reviews });
    expect(loadLedger(input({ reviews }).snapshot, undefined).panel.findings).toMatchObject([{ id, blocking: true }]);
  });
});

describe("a way to answer", () => {
  test("is a thread, which the review's body does not repeat", () => {
    const { summary, review } = writes(found());
    expect(summary).toContain("To answer, reply in its thread");
    expect(review.comments).toMatchObject([{ body: expect.stringContaining("reply here") }]);
    expect([review.body, review.bodyAlone].map((body) => body.includes(finding().title))).toEqual([false, true]);
  });

  const posted = () => writes(found()).reviews;
  test.each([
    ["no comments are allowed", () => ({ config: { noise: { maxComments: 0 } } })],
    ["it is under noise.minSeverity", () => ({ config: { noise: { minSeverity: "high" } } })],
    ["it is outside the diff", () => ({ diff: {} })],
    ["another bot has said the same", () => ({ threads: [thread([comment("other[bot]", "Expired sessions pass.")])] })],
    ["its thread was refused or deleted", () => ({ reviews: posted() })],
    [
      "its thread was edited",
      () => ({
        reviews: posted(),
        threads: [thread([ownComment(mark("finding", id), { edit: { by: "bob", at: now } })])],
      }),
    ],
  ])("is a command where %s", (_, given) => {
    const { summary, reviews } = writes({ ...found(), ...given() });
    expect(summary).toContain(`It has no thread. To answer, comment \`${command()}\``);
    expect(loadLedger(input({ reviews }).snapshot, undefined).panel.findings).toMatchObject([{ id }]);
  });

  test("is a thread where this head has had its review", () => {
    expect(writes({ ...found(), reviews: writes(found({ id: "other" })).reviews }).review.comments).toHaveLength(1);
  });

  test.each([65_000, 12_000, 500])("is printed for each of 30 findings in a summary of %d characters", (room) => {
    const ids = Array.from({ length: 30 }, (_, index) => `id${index}`);
    const panel = panelFound(...ids.map((id) => ({ ...confirmed, id, detail: "word ".repeat(200) })));
    const summary = renderSummary(judge(input({ ledger: { panel } })).report, { url: "", required: true, room });
    expect(ids.filter((id) => !summary.includes(command(id)))).toEqual([]);
  });

  test("stays beside its finding where the proofs do not fit in the summary", () => {
    const proof = { kind: "regression", path: "a.test.js", test: "check();\n".repeat(440), output: "failed" };
    const panel = panelFound(...["a", "b", "c"].map((id) => ({ ...confirmed, id, detail: `About ${id}.`, proof })));
    const { report } = judge(input({ ledger: { panel } }));
    expect(renderSummary(report, { url: "", required: true, room: 12_000 })).toMatch(/proven regression[^]*About c/);
  });
});

describe("the visible summary", () => {
  const visible = (given) => writes({ ...found(), ...given }).summary.split("<details")[0];

  test.each([
    ["a reply", answered],
    ["a resolved thread", threadWith([], { resolvedBy: "alice" })],
    ["a dismissal", found({}, { dismissals: [{ id, major: false, by: "alice", reason: "Intended." }] })],
  ])("names who answered by %s", (_, given) => expect(visible(given)).toContain("`alice` answered 1 finding"));

  test("recommends no thread where there is none", () => {
    expect(visible({ config: { noise: { maxComments: 0 } } })).not.toMatch(/reply|Resolving/);
  });

  test("gives a cause that two gates share once", () => {
    const panel = { state: "withheld", why: "A writer must start it.", remedy: "run-panel" };
    expect(visible({ panel, diff: { reviewableHash: "new", unscouted: 1 } }).split(panel.why)).toHaveLength(2);
  });

  test("says why no model answered, and to try again", () => {
    const ledger = { panel: { ...panelFound(), notes: ["The key was rejected."] } };
    expect(visible({ ledger, diff: { unscouted: 1 } })).toMatch(/No model answered.*key was rejected[^]*try again/);
  });
});

test("a finding that comes back is not called new, and the review says that its answer has ended", () => {
  const { reviews } = writes(found());
  const { lapsedAnswers } = recordAnswers(input({ ...found({ state: "fixed" }), ...answered }));
  const { review } = writes({ ...found({}, { lapsedAnswers }), ...answered, reviews });
  expect(review.body).toMatch(/points out 1 earlier finding again[^]*no longer counts/);
});
