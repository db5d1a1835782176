import fc from "fast-check";
import { hintsOf } from "../../src/engine/events.js";
import { gatePull } from "../../src/engine/pull.js";
import { targetsOf } from "../../src/engine/targets.js";
import { isPassing } from "../../src/github/errors.js";
import { findsDefect } from "../panel/script.js";
import { sharedGit } from "../support/github/git.js";
import { writeCommit } from "../support/github/state.js";
import { faults, startGitHub } from "../support/github/index.js";
import { httpError, prose, startModels } from "../support/models.js";
import { baseFiles, sessionPath } from "./changes.js";
import { engineWorld } from "./world.js";

// Text files, so that no linter starts and a seed takes a fraction of a second.
const [code, notes, owners] = ["src/auth/check.rb", "docs/notes.md", ".github/CODEOWNERS"];
const git = sharedGit();
const defect = { path: code, quote: "expiry < now" };
const marked = (posts, kind) => posts.filter(({ body }) => body.startsWith(`<!-- converge:${kind}`));

/** Everything that people and CI do. Each gives the webhook that GitHub would send, and keeps `truth` up to date. */
function movesFor(gh, pr, truth, pick) {
  let [pushes, rebases] = [0, 0];
  const tree = { [notes]: "Notes.\n" };
  const pushed = () => {
    pr.forcePush(writeCommit(gh.state, { parents: [gh.sha()], files: tree }));
    truth.ci = "running";
    pr.check("test", "in_progress");
    return ["pull_request", "synchronize", pr];
  };
  const push = (files, facts) => {
    Object.assign(tree, files, { "docs/count.md": `${++pushes}\n` });
    Object.assign(truth, facts, { signed: false });
    return pushed();
  };
  const ci = (conclusion) => {
    truth.ci = conclusion;
    return ["check_run", "completed", pr.check("test", conclusion)];
  };
  const say = (user, body, facts = {}) => {
    Object.assign(truth, facts);
    return ["issue_comment", "created", pr.comment(user, body)];
  };
  const review = (state, facts) => {
    Object.assign(truth, facts);
    return ["pull_request_review", "submitted", pr.review("bob", state, "Seen.")];
  };
  return [
    () => push({ [code]: "valid = expiry < now\n" }, { buggy: true }),
    () => push({ [code]: "valid = expiry > now\n" }, { buggy: false }),
    () => push({ [notes]: "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n" }, { leftover: true }),
    () => push({ [notes]: "Notes.\n" }, { leftover: false }),
    () => push({ [owners]: "* @bob\n" }, { domain: true }),
    () => (gh.commit("main", { "docs/news.md": `${++rebases}\n` }), pushed()),
    ...Array(5).fill(() => ci("success")),
    () => ci("failure"),
    () => ((truth.ci = "running"), ["check_run", "created", pr.check("test", "queued")]),
    () => review("APPROVE", { signed: true, objection: false }),
    () => review("REQUEST_CHANGES", { objection: true }),
    () => say("bob", "/converge hold", { held: true }),
    () => say("bob", "/converge release", { held: false }),
    () => say("bob", "/converge approve seen", { signed: true }),
    () => say(pick(["bob", "dave"]), pick(["/converge status", "/converge review", "/converge help"])),
    () => say("dave", pick(["/converge release", "/converge approve trust me"])),
    () => {
      const summary = pr.summaryComment();
      if (summary) pr.deleteComment(summary);
      return ["issue_comment", "deleted", summary ?? pr.comment("bob", "Hello.")];
    },
  ];
}

/** Written apart from the gate, so that it can catch the gate out. */
const whyNotGreen = ({ ci, held, objection, leftover, buggy, domain, signed }) =>
  [
    ci !== "success" && "CI",
    held && "a hold",
    objection && "a change request",
    leftover && "a leftover",
    buggy && !signed && "a defect",
    domain && !signed && "no sign-off",
  ].filter(Boolean);

/** Plays one seed, and gives what went wrong and how many greens it saw. */
export async function simulate(seed) {
  const dice = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 1500 });
  let rolls = 0;
  const roll = () => dice[rolls++ % dice.length] / 1_000_000;
  const pick = (items) => items[Math.floor(roll() * items.length)];

  const config = "checks: { graceSeconds: 0 }\npanel: { maxRounds: 50, tokenBudget: 100000000 }\n";
  const gh = await startGitHub({ git, files: { ...baseFiles, [sessionPath]: null, ".github/converge.yml": config } });
  let stormy = true;
  const models = await startModels((call) =>
    stormy && roll() < 0.1 ? pick([httpError(400), prose("Fine.")]) : findsDefect(defect)(call),
  );
  const world = engineWorld(gh, models.env("anthropic", "openai"));
  const pr = gh.open({ files: { [notes]: "Notes.\n" } });
  pr.check("test");

  const truth = { ci: "success" };
  const moves = movesFor(gh, pr, truth, pick);
  const webhooks = [["pull_request", gh.payload("pull_request", "opened", pr)]];
  const problems = [];
  let lastRead;
  let greens = 0;

  function move() {
    const [event, action, subject] = pick(moves)();
    const copies = pick([0, 1, 1, 1, 2]);
    webhooks.push(...Array(copies).fill([event, gh.payload(event, action, subject)]));
  }

  gh.intercept(({ operation, body, path }) => {
    if (stormy && roll() < 0.04) move();
    if (stormy && roll() < 0.05) return pick([faults.serverError(), faults.drop(), faults.rateLimit(429, 0)]);
    if (body?.query?.startsWith("query Pull")) lastRead = { ...truth, head: pr.head };
    if (operation !== "repos/create-commit-status" || body.state !== "success") return;
    greens++;
    const against = [...whyNotGreen(lastRead), ...(path.endsWith(lastRead.head) ? [] : ["another head"])];
    if (against.length > 0) problems.push(`green against ${against.join(", ")}`);
  });
  gh.intercept(({ write }) => (stormy && write && roll() < 0.05 ? faults.drop() : undefined), { after: true });

  async function deliver(event, payload) {
    for (const hint of hintsOf(event, payload)) {
      for (const target of await targetsOf(hint, world)) await gatePull(target, world);
    }
  }

  try {
    for (let step = 0; step < 10; step++) {
      move();
      while (webhooks.length > 0 && roll() < 0.7) {
        const [webhook] = webhooks.splice(Math.floor(roll() * webhooks.length), 1);
        // A run that gives up is as good as a crash.
        await deliver(...webhook).catch((error) => isPassing(error) || problems.push(`threw ${error.stack}`));
      }
    }

    // The storm ends. Only sweeps are left to put things right.
    stormy = false;
    for (let sweeps = 0; sweeps < 2; sweeps++) await deliver("schedule", {});
    const settled = pr.status();
    const fresh = await gatePull({ number: pr.number }, { ...world, dryRun: true });
    const state = { pass: "success", blocked: "failure" }[fresh.report.verdict] ?? "pending";
    const ids = marked(
      pr.threads.map(({ comments }) => comments[0]),
      "finding",
    ).map(({ body }) => body.split("\n")[0]);
    const answers = marked(pr.comments, "reply").map(({ body }) => body.split("\n")[0]);
    const checks = {
      "the status differs from a fresh evaluation": settled?.state !== state,
      "a fresh evaluation would write": fresh.plan.length > 0,
      "it settled green": state === "success" && whyNotGreen(truth).length > 0,
      "it is stuck": fresh.report.verdict === "pending" && truth.ci !== "running",
      "there is not exactly one summary": marked(pr.comments, "summary").length !== 1,
      "a finding was posted twice": new Set(ids).size !== ids.length,
      "a command was answered twice": new Set(answers).size !== answers.length,
    };
    problems.push(...Object.keys(checks).filter((name) => checks[name]), ...gh.violations, ...models.violations);
    return { problems: problems.map((problem) => `seed ${seed}: ${problem}`), greens };
  } finally {
    await Promise.all([gh.close(), models.close()]);
  }
}
