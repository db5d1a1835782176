import { conversations } from "../../src/gate/g5-conversations.js";
import { mark } from "../../src/ledger/marks.js";
import { comment, fail, input, pass, review, thread } from "./input.js";

const objection = (by, more) => review(by, "CHANGES_REQUESTED", more);

test.each([
  ["no review passes", [], pass],
  ["a writer's request for changes fails", [objection("bob")], fail],
  ["it outlives a push", [objection("bob", { commit: "old" })], fail],
  ["a later comment does not withdraw it", [objection("bob"), review("bob", "COMMENTED")], fail],
  ["nor does an unsent review", [objection("bob"), review("bob", "PENDING")], fail],
  ["nor does someone else's approval", [objection("bob"), review("olga")], fail],
  ["that writer's approval does", [objection("bob"), review("bob")], pass],
  ["a dismissed request passes", [review("bob", "DISMISSED"), review("bob", "COMMENTED")], pass],
  ["a stranger's request does not count", [objection("dave")], pass],
  ["nor does a bot's", [objection("reviewer[bot]")], pass],
])("%s", (_, reviews, expected) => expect(conversations(input({ reviews }))).toMatchObject(expected));

test.each([
  ["a writer's unanswered thread fails", thread(["bob"]), fail],
  ["the author's reply answers it", thread(["bob", "alice"]), pass],
  ["so does another writer's", thread(["bob", "carol"]), pass],
  ["a stranger's does not", thread(["bob", "dave"]), fail],
  ["nor does a command to Converge", thread(["bob", comment("alice", "/converge status")]), fail],
  ["it is open again when that writer has the last word", thread(["bob", "alice", "bob"]), fail],
  ["a stranger's last word does not reopen it", thread(["bob", "alice", "dave"]), pass],
  ["a resolved thread passes", thread(["bob"], { resolvedBy: "alice" }), pass],
  ["an outdated thread passes", thread(["bob"], { outdated: true }), pass],
  ["the author's own thread passes", thread(["alice"]), pass],
  ["a stranger's thread passes", thread(["dave"]), pass],
  ["a bot's thread is left to G6", thread(["reviewer[bot]"]), pass],
])("%s", (_, given, expected) => expect(conversations(input({ threads: [given] }))).toMatchObject(expected));

test("a fix's suggestion is no request, even if Converge posted it with a person's token", () => {
  const given = (mine) => ({
    threads: [thread(["bob"], { reviewId: 7 })],
    reviews: [review("bob", "COMMENTED", { id: 7, mine, body: mark("reply", "comment-1.0") })],
  });
  expect([conversations(input(given(true))), conversations(input(given(false)))]).toMatchObject([pass, fail]);
});

test("an author without write access can answer a thread", () => {
  expect(conversations(input({ author: "dave", threads: [thread(["bob", "dave"])] }))).toMatchObject(pass);
});
