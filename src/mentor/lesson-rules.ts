import type { ExplainOptions } from "../core/command.js";
import { framings, hints, levels, type Hint, type Lesson } from "../core/lesson.js";
import { clip } from "../text/words.js";
import type { Advice } from "./prompts.js";

// The rules of a lesson. Models only say what they see in a try; what follows from it is decided here.

const failuresBeforeHints = 2;
/** These keep the lessons to a small part of the ledger. */
const most = { lessons: 8, misunderstandings: 3, misunderstandingChars: 100, askedChars: 300 };

/** The learner's lesson on this finding, under the flags given now. A new one starts at their last level. */
export function resume(lessons: Lesson[], findingId: string, learner: string, flags: ExplainOptions): Lesson {
  const own = lessons.filter((lesson) => lesson.learner === learner);
  const lesson = own.find((each) => each.findingId === findingId) ?? {
    findingId,
    learner,
    style: "tour",
    level: own.at(-1)?.level ?? "intermediate",
    pinned: { style: false, level: own.at(-1)?.pinned.level ?? false },
    framing: "mechanism",
    failures: 0,
    misunderstandings: [],
    asked: "",
  };
  return {
    ...lesson,
    style: flags.style ?? lesson.style,
    level: flags.level ?? lesson.level,
    pinned: { style: lesson.pinned.style || !!flags.style, level: lesson.pinned.level || !!flags.level },
  };
}

/** `lessons` with this one as the newest. */
export function keepLesson(lessons: Lesson[], lesson: Lesson): Lesson[] {
  const others = lessons.filter((each) => each.findingId !== lesson.findingId || each.learner !== lesson.learner);
  return [...others, { ...lesson, asked: clip(lesson.asked, most.askedChars) }].slice(-most.lessons);
}

export function hintFor({ style, failures }: Lesson): Hint | undefined {
  return style === "game" ? hints[Math.min(failures - failuresBeforeHints, hints.length - 1)] : undefined;
}

const hasFailed = ({ outcome }: Advice) => outcome === "wrong" || outcome === "partly";

function failuresAfter(lesson: Lesson, advice: Advice): number {
  if (advice.outcome === "right") return 0;
  return lesson.failures + Number(lesson.style === "game" && hasFailed(advice));
}

/** One step at a time, and never up after a failed try nor down after a right one. */
function levelAfter({ level, pinned }: Lesson, advice: Advice): Lesson["level"] {
  const step = Math.sign(levels.indexOf(advice.depth.level) - levels.indexOf(level));
  const isEarned = step > 0 ? !hasFailed(advice) : advice.outcome !== "right";
  return isEarned && !pinned.level ? (levels[levels.indexOf(level) + step] ?? level) : level;
}

function misunderstandingsAfter(lesson: Lesson, advice: Advice): Pick<Lesson, "misunderstandings" | "framing"> {
  const { misunderstandings, framing } = lesson;
  const seen = clip(advice.misunderstanding?.trim().toLowerCase() ?? "", most.misunderstandingChars);
  if (advice.outcome === "right" || !seen) return { misunderstandings, framing };
  if (!misunderstandings.includes(seen) && !(advice.isRepeat && misunderstandings.length > 0))
    return { misunderstandings: [...misunderstandings, seen].slice(-most.misunderstandings), framing };
  return { misunderstandings, framing: framings[framings.indexOf(framing) + 1] ?? framings[0] };
}

/** The lesson after the learner has spoken. */
export function advance(lesson: Lesson, advice: Advice): Lesson {
  return {
    ...lesson,
    ...misunderstandingsAfter(lesson, advice),
    failures: failuresAfter(lesson, advice),
    level: levelAfter(lesson, advice),
    style: lesson.pinned.style ? lesson.style : advice.method.style,
  };
}

const framingNames: Record<Lesson["framing"], string> = {
  mechanism: "how the code works",
  trace: "one input, step by step",
  analogy: "an analogy",
  contrast: "two cases side by side",
  consequence: "the symptom, traced backwards",
};

/** Nothing about a lesson changes without the learner being told. */
export function changesBetween(before: Lesson, after: Lesson): string[] {
  const announcements = {
    framing: `The same point has come up again, so here it is explained another way: ${framingNames[after.framing]}.`,
    level: `The level changes from ${before.level} to ${after.level}; \`--level=${before.level}\` undoes that.`,
    style: `The style changes from ${before.style} to ${after.style}; \`--style=${before.style}\` undoes that.`,
  };
  return (["framing", "level", "style"] as const)
    .filter((key) => before[key] !== after[key])
    .map((key) => announcements[key]);
}
