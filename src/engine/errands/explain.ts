import { findingOf } from "../../core/marks.js";
import { isThreadOf } from "../../gate/findings.js";
import { lessonMarkdown } from "../../report/lesson.js";
import { findingToExplain, teach } from "../lesson.js";
import type { Errand, ErrandResult } from "./errand.js";

/** Answers in the finding's thread. Given there, the command needs no id. */
export async function explainErrand(errand: Errand<"explain">): Promise<ErrandResult> {
  const { seen, order } = errand;
  const { id, attempt, style, level } = order.command;
  const { threads } = seen.snapshot;
  const askedIn = threads.find(({ comments }) => comments.includes(order.post));
  const finding = findingToExplain(seen, id ?? (askedIn && findingOf(askedIn)));

  const { explanation, lessons } = await teach(
    seen,
    { finding, learner: order.post.author, attempt, style, level },
    errand,
  );
  // A resolved thread is folded away, and an answer in it would go unseen.
  const thread = threads.find((each) => isThreadOf(each, finding) && !each.resolvedBy) ?? askedIn;
  return { answer: { body: lessonMarkdown(explanation), thread: thread?.comments[0].id }, learned: { lessons } };
}
