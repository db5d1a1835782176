import { postKey } from "../../src/core/snapshot.js";
import { nextStep } from "../../src/engine/pull/steps.js";
import { mark } from "../../src/ledger/marks.js";
import {
  comment,
  finding,
  findingThread,
  input,
  job,
  minor,
  now,
  ownComment,
  panelFound,
  thread,
  unread,
} from "../gate/input.js";

const panelDue = { panel: { state: "due" }, diff: unread };
const mustResolve = { rules: { conversations: true }, threads: [findingThread()] };
const keyOf = (post) => `${postKey(post)}.0`;
const queueOf = (...posts) => ({
  comments: posts,
  ledger: { queuedCommands: posts.map((post) => ({ key: keyOf(post), tries: 0 })) },
});
const fix = comment("bob", "/converge fix");
const run = comment("bob", "/converge");
const everything = { commandsDue: true, ...panelDue, ...queueOf(fix), ...mustResolve };

describe("the order of steps", () => {
  test.each([
    ["with nothing due there is none", {}, undefined],
    ["the project's commands come first", everything, "project-commands"],
    ["then the panel", { ...everything, commandsDue: false }, "panel"],
    ["then a comment command", { ...queueOf(fix), ...mustResolve }, "comment-command"],
    ["then threads are resolved", mustResolve, "resolve-threads"],
    [
      "a panel that waits for CI holds up nothing else",
      { ...panelDue, ...queueOf(fix), checks: [job("test", "running")], config: { panel: { waitForChecks: true } } },
      "comment-command",
    ],
    ["a closed pull request gets none", { ...everything, open: false }, undefined],
  ])("%s", (_, given, kind) => expect(nextStep(input(given))?.kind).toBe(kind));
});

describe("a dry run", () => {
  test.each([
    ["runs the project's commands, even once it is closed", { ...everything, open: false }, "project-commands"],
    ["runs the panel", panelDue, "panel"],
    ["answers no command and resolves no thread", { ...queueOf(fix), ...mustResolve }, undefined],
  ])("%s", (_, given, kind) => expect(nextStep(input(given), true)?.kind).toBe(kind));
});

describe("a queued command", () => {
  const failing = { checks: [job("test", "failed")] };
  test.each([
    ["is taken in the order of the queue", { ...queueOf(fix, run), ...failing }, keyOf(fix)],
    [
      "is dropped once it has been answered",
      { ...queueOf(fix), comments: [fix, ownComment(mark("reply", keyOf(fix)))] },
      undefined,
    ],
    ["is dropped once its comment is deleted", { ...queueOf(fix), comments: [] }, undefined],
    ["is dropped once its comment is edited", queueOf({ ...fix, edit: { by: "alice", at: now } }), undefined],
    ["/converge proposes a fix for a failed check", { ...queueOf(run), ...failing }, keyOf(run)],
    ["/converge proposes one for a blocking finding", { ...queueOf(run), diff: { findings: [finding()] } }, keyOf(run)],
    ["/converge proposes none for a conflict", { ...queueOf(run), mergeable: "conflict" }, undefined],
    ["/converge proposes none where all is well", queueOf(run), undefined],
  ])("%s", (_, given, key) => expect(nextStep(input(given))?.queued.key).toBe(key));
});

describe("Converge resolves", () => {
  test.each([
    ["its thread on a fixed finding", { ledger: { panel: panelFound({ state: "fixed" }) } }, ["thread"]],
    ["none where the branch does not require it", { rules: {} }, undefined],
    ["none on an open finding", { ledger: { panel: panelFound(minor) } }, undefined],
    ["none of a person's", { threads: [thread(["bob", "alice"])] }, undefined],
    ["none that a person edited", { threads: [findingThread({ edit: { by: "alice", at: now } })] }, undefined],
    ["none that it has tried on this head", { ledger: { current: { triedToResolve: ["thread"] } } }, undefined],
  ])("%s", (_, given, ids) => expect(nextStep(input({ ...mustResolve, ...given }))?.ids).toEqual(ids));
});
