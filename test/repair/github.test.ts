import { findsDefect, speech, stepOf as panelStep } from "../panel/script.js";
import { folderOf } from "../sandbox/support.js";
import { startGitHub } from "../support/github/index.js";
import { startModels } from "../support/models.js";
import { runAction, startApp } from "../support/run.js";
import {
  judgeAnswer,
  rightFix,
  edit,
  good,
  offByOne,
  patch,
  ruling,
  shop,
  stepOf,
  suite,
  testCommand,
  threeBrands,
  token,
} from "./project.js";

const path = "src/auth/login.js";
const defect = { path, quote: "return user.role = 'admin';" };
const flawed = { [path]: `exports.isAdmin = (user) => {\n  ${defect.quote}\n};\n` };
const right = patch(edit("role = ", "role === ", path));

const closers = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

/** `fix` answers the fixers. The panel finds `defect`, and everyone else agrees. */
async function setUp(mode, { fix = () => right, failure, judgement, suggestion, files = {} } = {}) {
  const gh = await startGitHub({ files: { ...shop({ commands: undefined, checks: { graceSeconds: 0 } }), ...files } });
  const answers = { fix, verify: () => ruling("fixes"), compare: () => judgement };
  const models = await startModels((call) => {
    if (panelStep(call) === "debate") return speech(call, 0, 8, "Compare, do not assign.");
    // One brand writes the suggestion, so that another is free to approve it.
    if (suggestion && panelStep(call) === "review" && call.vendor !== "openai") return findsDefect()(call);
    return (answers[stepOf(call)] ?? findsDefect({ ...defect, failure, suggestion }))(call);
  });
  const env = models.env(...threeBrands);
  const app = mode === "App" ? await startApp(gh, { env }) : undefined;
  closers.push(async () => {
    await app?.close();
    await Promise.all([models.close(), gh.close()]);
    expect([...gh.violations, ...models.violations]).toEqual([]);
  });

  async function send(event, action, subject, options) {
    const payload = gh.payload(event, action, subject);
    if (!app) return expect(await runAction(gh, event, payload, { env, ...options })).toMatchObject({ code: 0 });
    await app.deliver(event, payload);
    await app.idle();
  }
  const pushed = (pull, options) => send("pull_request", "synchronize", pull, options);
  /** Gives Converge's answer. */
  async function say(pull, text, options) {
    const comment = pull.comment("bob", text);
    await send("issue_comment", "created", comment, options);
    return [...pull.comments, ...pull.reviews].find(({ body }) => body.includes(`reply comment-${comment.id}.`))?.body;
  }
  const fixCalls = () => models.calls.filter((call) => stepOf(call) === "fix");
  return { gh, models, pushed, say, fixCalls };
}

const suggestionsOn = (pull) => pull.threads.filter(({ comments }) => comments[0].body.startsWith("```suggestion"));
const ownToken = (gh) => ({ inputs: { "github-token": gh.tokenFor("carol") } });

describe.each(["Action", "App"])("through the %s", (mode) => {
  test("/converge fix posts a suggestion that, once applied, turns the gate green", async () => {
    const { gh, pushed, say } = await setUp(mode);
    const pull = gh.open({ files: flawed });
    await pushed(pull);
    expect(pull.status().state).toBe("failure");

    expect(await say(pull, "/converge fix")).toMatch(
      /Commit suggestion[^]*Proposed fix[^]*Checked by gemini.* reading it[^]*best of several/,
    );
    expect(pull.status().state).toBe("failure");
    const writes = gh.writes().length;
    await pushed(pull);
    expect(gh.writes()).toHaveLength(writes);

    expect(suggestionsOn(pull)).toHaveLength(1);
    pull.applySuggestion(suggestionsOn(pull)[0]);
    await pushed(pull);
    expect(pull.read(path)).toContain("  return user.role === 'admin';\n};");
    expect(pull.status().state).toBe("success");
  });

  test("--commit makes one commit on the head, which names the fixer's brand", async () => {
    const { gh, say } = await setUp(mode);
    const pull = gh.open({ files: flawed });
    const { head } = pull;
    const answer = await say(pull, "/converge fix --commit", ownToken(gh));
    const commit = gh.state.git.commit(pull.head);
    expect(commit.parents).toEqual([head]);
    expect(commit.message).toMatch(/^Converge-Fixer: anthropic$/m);
    expect(pull.read(path)).toContain("role === ");
    expect(answer).toContain(`Committed as ${pull.head}`);
    expect(answer).toContain("**Fixed:**");
  });

  test("/converge select ranks pull requests by their checks, then by a judge", async () => {
    const rejections = [{ label: "A", reason: "Ask @carol." }];
    const { gh, models, say } = await setUp(mode, { judgement: judgeAnswer("B", { rejections }) });
    const pulls = ["// one\n", "// two\n", "// three\n"].map((note) =>
      gh.open({ files: { "src/cart.js": good + note } }),
    );
    pulls.forEach((pull, index) => pull.check("test", index === 1 ? "failure" : "success"));
    const answer = await say(pulls[0], "/converge select #1 #2 #3");
    expect(answer).toContain("**Recommended: #3.**");
    expect(answer).toMatch(/\| #2 \| 1 \| The check `test` did not pass/);
    expect(answer).not.toContain("@carol");
    expect(models.calls.find((call) => stepOf(call) === "compare").text).not.toContain("// two");
  });
});

test("a commit of a critic's suggestion names that critic's brand, so that it will not review the fix", async () => {
  const { gh, say, fixCalls } = await setUp("Action", { suggestion: "  return user.role === 'admin';" });
  const pull = gh.open({ files: flawed });
  await say(pull, "/converge fix --commit", ownToken(gh));
  expect(fixCalls()).toEqual([]);
  expect(gh.state.git.commit(pull.head).message.match(/^Converge-Fixer: .*/gm)).toEqual(["Converge-Fixer: openai"]);
});

describe("--commit writes nothing", () => {
  test.each([
    ["to a fork", { fork: true }, ownToken, "cannot commit to a fork"],
    ["with a token that starts no CI", {}, () => ({}), "would start no CI"],
  ])("%s", async (_, options, inputs, words) => {
    const { gh, say, fixCalls } = await setUp("Action");
    const pull = gh.open({ files: flawed, ...options });
    const { head } = pull;
    expect(await say(pull, "/converge fix --commit", inputs(gh))).toContain(words);
    expect([pull.head, fixCalls()]).toEqual([head, []]);
  });

  test.each(["while the fixer works", "at the last moment"])("when the head moves %s", async (when) => {
    let moved;
    const move = () => void (moved ??= pull.push({ "README.md": "# Moved\n" }));
    const { gh, say } = await setUp("Action", { fix: () => (when === "at the last moment" || move(), right) });
    gh.intercept(({ body }) => (body?.query?.includes("createCommitOnBranch") ? move() : undefined));
    const pull = gh.open({ files: flawed });
    expect(await say(pull, "/converge fix --commit", ownToken(gh))).toContain("A commit was pushed");
    expect(pull.head).toBe(moved);
  });
});

test("a commit whose answer was lost is not made again", async () => {
  const { gh, say, pushed } = await setUp("Action");
  const pull = gh.open({ files: flawed });
  const { head } = pull;
  gh.fail(({ body }) => body?.query?.includes("createCommitOnBranch"), { status: 502, body: {} }, { after: true });
  await say(pull, "/converge fix --commit", ownToken(gh)).catch(() => undefined);
  await pushed(pull, ownToken(gh));
  expect(gh.state.git.commit(pull.head).parents).toEqual([head]);
  expect(pull.comments.filter(({ body }) => body.includes(`Committed as ${pull.head}`))).toHaveLength(1);
});

test("a bare /converge fixes a failed check from the redacted tail of its log", async () => {
  const { gh, say, fixCalls } = await setUp("Action", { fix: () => rightFix });
  const pull = gh.open({
    files: { "src/cart.js": offByOne },
    message: "Sum\n\nCo-authored-by: Claude <noreply@anthropic.com>",
  });
  const lines = [
    "set up",
    ...Array(9000).fill("noise"),
    `token ${token}`,
    "at /home/runner/work/w/w/test/cart.test.js:6:3",
    "##[error]Exit 1",
    "clean up",
  ];
  pull.check("test", "failure", { log: lines.map((line) => `2027-01-02T03:04:05.6789Z ${line}\n`).join("") });
  expect(await say(pull, "/converge")).toContain("**Proposed fix:** Failed in CI: test");

  const [{ text }] = fixCalls();
  expect(text).toContain("noise\ntoken [redacted]\n");
  expect(text).toContain("6   assert.equal(cart.total");
  expect(text).not.toMatch(/set up|clean up/);
  expect(fixCalls().map(({ vendor }) => vendor)).not.toContain("anthropic");
  pull.applySuggestion(suggestionsOn(pull)[0]);
  expect(pull.read("src/cart.js")).toBe(good);
});

test("a fix that reaches beyond the diff is shown whole as a patch", async () => {
  const { gh, say } = await setUp("Action", { fix: () => patch(...right.edits, edit("() => []", "() => Array.of()")) });
  const pull = gh.open({ files: flawed });
  expect(await say(pull, "/converge fix")).toMatch(/```diff\n[^]*\+exports.empty[^]*\+ {2}return user.role === /);
  expect(suggestionsOn(pull)).toEqual([]);
});

test("--debate=ask posts the plan each time, and a plain fix carries it out with no second debate", async () => {
  const { gh, models, say, fixCalls } = await setUp("Action", { failure: "A race makes anyone an admin." });
  const pull = gh.open({ files: flawed });
  expect(await say(pull, "/converge fix --debate=ask")).toMatch(/Plan ready[^]*Compare, do not assign/);
  expect(await say(pull, "/converge fix --debate=ask")).toContain("Plan ready");
  expect(fixCalls()).toEqual([]);

  models.calls.length = 0;
  expect(await say(pull, "/converge fix")).toContain("**Proposed fix:**");
  expect(fixCalls()[0].text).toContain("Compare, do not assign.");
  expect(models.calls.map(panelStep)).not.toContain("debate");
});

test("going on after --debate=ask offers the finished fix again, and does not pay for it twice", async () => {
  const conflict = "<<<<<<< HEAD\n";
  const fix = (call) => (call.text.includes("Merge conflict marker") ? patch(edit(conflict, "", "notes.sh")) : right);
  const { gh, models, say, pushed, fixCalls } = await setUp("Action", {
    fix,
    failure: "A race makes anyone an admin.",
  });
  const pull = gh.open({ files: flawed });
  await pushed(pull);
  pull.push({ "notes.sh": `${conflict}echo hello\n` });
  expect(await say(pull, "/converge fix --debate=ask")).toMatch(/Proposed fix[^]*Plan ready/);

  models.calls.length = 0;
  expect(await say(pull, "/converge fix")).toContain("a fix for 2 of 2");
  expect(fixCalls().filter(({ text }) => text.includes("Merge conflict marker"))).toEqual([]);
});

test("an Action that may run commands verifies the fix with the tests", async () => {
  const { gh, say } = await setUp("Action", { fix: () => rightFix, files: shop() });
  const pull = gh.open({ files: { "src/cart.js": offByOne } });
  const options = { inputs: { "run-commands": true }, workspace: gh.checkout(pull.head) };
  expect(await say(pull, "/converge fix", options)).toContain(`Verified by \`${testCommand}\`, which passes`);
  expect(suggestionsOn(pull)).toHaveLength(1);
});

(process.platform === "linux" ? test : test.skip)(
  "with no sandbox, an Action runs a fix only if its input allows that",
  async () => {
    const { gh, say, models } = await setUp("Action", { fix: () => rightFix, files: shop() });
    const pull = gh.open({ files: { "src/cart.js": offByOne } });
    const PATH = `${folderOf({ bwrap: "#!/bin/sh\nexit 1\n" })}:${process.env.PATH}`;
    const fix = (inputs) =>
      say(pull, "/converge fix", {
        inputs: { "run-commands": true, ...inputs },
        workspace: gh.checkout(pull.head),
        env: { ...models.env(...threeBrands), PATH, CONVERGE_ALLOW_UNCONFINED: "" },
      });
    expect(await fix({})).toContain("bubblewrap does not start");
    expect(await fix({ "allow-unconfined": true })).toContain(`Verified by \`${testCommand}\`, which passes`);
  },
);

test("a bare /converge does not repeat a suggestion that the review has made", async () => {
  const { gh, say, models } = await setUp("Action");
  const pull = gh.open({ files: { "test/cart.test.js": suite.replace("test(", "test.only(") } });
  expect(await say(pull, "/converge")).toBeUndefined();
  expect([pull.threads.length, models.calls]).toEqual([1, []]);
});
