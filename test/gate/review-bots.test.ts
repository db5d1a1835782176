import { hasReviewedHead } from "../../src/gate/review-bots.js";
import { ago, appCheck, comment, commitStatus, input, job, review, thread } from "./input.js";

const bot = "coderabbitai[bot]";
const says = (body, more) => ({ reviews: [review(bot, "COMMENTED", { body, ...more })] });
const reports = (more) => ({
  checks: [commitStatus("CodeRabbit", "passed", { by: bot, startedAt: ago(30), ...more })],
});
const withNotice = (more) => ({ ...reports(), comments: [comment(bot, "> ## Review limit reached", more)] });

function hasReviewed(given, name = "@CodeRabbitAI") {
  const { snapshot } = input(given);
  return hasReviewedHead(snapshot, snapshot.checks, name);
}

test.each([
  ["a review with text counts", says("Fine."), true],
  ["an approval with no text counts", { reviews: [review(bot)] }, true],
  [
    "a review that only opens a thread counts",
    { ...says("", { id: 7 }), threads: [thread([bot], { reviewId: 7 })] },
    true,
  ],
  ["a review about rate limiting counts", says("This adds rate limiting. No comments."), true],
  ["a notice far down a review is no matter", says(`${"Fine. ".repeat(50)}Review skipped for one file.`), true],
  ["nor is one in an HTML comment", says("<!-- rate limited -->Fine."), true],
  ["a reply in an old thread, which comes as an empty review, does not count", says(""), false],
  ["a review of an earlier head does not", says("Fine.", { commit: "old" }), false],
  ["an unsent review does not", says("Fine.", { state: "PENDING" }), false],
  ["a review by a person of that name does not", says("Fine.", { author: "coderabbitai" }), false],
  ["a plain comment does not", { comments: [comment(bot, "Fine.")] }, false],

  ["a green status counts", reports({ description: "Review completed" }), true],
  ["a green check counts", { checks: [appCheck("Review", "passed", { by: bot })] }, true],
  ["a neutral one does not", reports({ neutral: true }), false],
  ["a running one does not", reports({ state: "running" }), false],
  [
    "a green one beside a failed one does not",
    { checks: [...reports().checks, appCheck("Review", "failed", { by: bot })] },
    false,
  ],
  ["another account's status does not", reports({ by: "alice" }), false],
  ["a green status beside a notice does not", withNotice({ createdAt: ago(31) }), false],
  ["an older notice is no matter", withNotice({ createdAt: ago(33) }), true],
  ["unless it was just edited", withNotice({ createdAt: ago(33), edit: { by: bot, at: ago(30) } }), false],
])("%s", (_, given, expected) => expect(hasReviewed(given)).toBe(expected));

test.each([
  "Review rate limited",
  "Review skipped",
  "Unable to review this: the user has reached their quota limit.",
  "You have used up your monthly credits.",
  "Copilot wasn't able to review any files in this pull request.",
  "Copilot encountered an error.",
  "Sorry, your pull request is larger than the review limit of 150000 diff characters",
  "Too many files changed for review. (150 files found, 100 file limit)",
  "Your trial has ended.",
])("%j is no review, as a review or as a status", (notice) => {
  expect([hasReviewed(says(notice)), hasReviewed(reports({ description: notice }))]).toEqual([false, false]);
});

test("a workflow's check is no review by github-actions", () => {
  expect(hasReviewed({ checks: [job("test", "passed", { by: "github-actions[bot]" })] }, "github-actions")).toBe(false);
});
