import type { Reader } from "../core/change.js";
import type { ExplainOptions } from "../core/command.js";
import type { Finding } from "../core/finding.js";
import type { Explanation, Lesson } from "../core/lesson.js";
import { keyHint } from "../models/choose.js";
import { lookUp } from "../models/look-up.js";
import { asData, claimOf } from "../models/prompt.js";
import type { Budget, Model } from "../models/types.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";
import { conference } from "./advisors.js";
import { advance, changesBetween, hintFor, keepLesson, resume } from "./course.js";
import { reply } from "./reply.js";

export interface Request extends ExplainOptions {
  finding: Finding;
  learner: string;
  /** The learner's try or question; often empty. */
  attempt: string;
  lessons: Lesson[];
  /** The model brands that wrote the change. */
  authors: string[];
}

interface ModelTools {
  available: Model[];
  budget: Budget;
  reader: Reader;
}

const attemptChars = 4000;

/** A capable model first, and among those one that does not share the author's blind spots. */
function mentorAmong(available: Model[], authors: string[]): Model | undefined {
  const merit = (model: Model) => 2 * Number(model.trusted) + Number(!authors.includes(model.brand));
  return available.toSorted((a, b) => merit(b) - merit(a))[0];
}

async function subjectOf(finding: Finding, means: ModelTools): Promise<string> {
  const claim = `The finding:\n${asData(claimOf(finding))}`;
  if (finding.source === "secrets") return `${claim}\nThe code is withheld, as it holds the secret. Never ask for it.`;
  if (finding.line === 0) return claim;
  const around = await lookUp(means, [`${finding.path}:${finding.line}`]);
  return `${claim}\nThe code around it:\n${around.text}`;
}

/** One reply of the mentor, in at most two calls. A reply that fails leaves the lesson where it was. */
export async function giveLesson(
  request: Request,
  means: ModelTools,
): Promise<{ explanation: Explanation; lessons: Lesson[] }> {
  const { finding, learner, lessons } = request;
  const before = resume(lessons, finding.id, learner, request);
  // An outage must not spoil a game.
  const shown = before.style === "tour" ? finding : { ...finding, suggestion: undefined };
  const untaught = (problem: string) => ({
    explanation: { kind: "untaught", finding: shown, problem } as const,
    lessons,
  });
  const mentor = mentorAmong(means.available, request.authors);
  if (!mentor) return untaught(`A lesson needs a model, and no key is set. ${keyHint([])}`);

  const attempt = request.attempt.trim() && clip(await means.budget.scrub(request.attempt.trim()), attemptChars);
  const subject = await subjectOf(finding, means);
  const knownFix = finding.suggestion ? `\nA known fix for those lines:\n${fence(finding.suggestion)}` : "";

  const confers = attempt || before.style === "socratic" || before.style === "game";
  const conferred = confers
    ? await means.budget.ask(mentor, conference(subject, knownFix, before, attempt))
    : undefined;
  if (conferred?.ok === false) return untaught(conferred.problem);
  const advice = conferred?.value;

  // Only the learner's own words move a lesson, whatever the advisors make of silence.
  const judged = attempt ? advice : undefined;
  const lesson = judged ? advance(before, judged) : before;
  const turn = { lesson, attempt, advice, outcome: judged?.outcome, isStuck: lesson.framing !== before.framing };
  const written = await means.budget.ask(mentor, reply(subject, knownFix, turn));
  if (!written.ok) return untaught(written.problem);

  const question = written.value.question?.trim() ?? "";
  return {
    explanation: {
      kind: "taught",
      finding,
      style: lesson.style,
      level: lesson.level,
      hint: hintFor(lesson),
      strategy: advice?.strategy ?? "",
      changes: changesBetween(before, lesson),
      text: written.value.text,
      question,
    },
    lessons: keepLesson(lessons, { ...lesson, asked: question }),
  };
}
