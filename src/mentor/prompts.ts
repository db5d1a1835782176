import { z } from "zod";
import { levels, styles, type Framing, type Hint, type Lesson, type Level, type Style } from "../core/lesson.js";
import { asData, dataRule } from "../models/prompt.js";
import type { Prompt } from "../models/types.js";

const Advice = z.object({
  outcome: z.enum(["right", "partly", "wrong", "no_try"]),
  misunderstanding: z.string().nullable(),
  isRepeat: z.boolean(),
  pace: z.object({ advice: z.string() }),
  method: z.object({ advice: z.string(), style: z.enum(styles) }),
  depth: z.object({ advice: z.string(), level: z.enum(levels) }),
  strategy: z.string(),
});
export type Advice = z.infer<typeof Advice>;

const advisorRules = `A developer is learning why a code review raised a finding, and how to fix it. You are three \
advisors to their mentor. You do not write to the learner. ${dataRule}

First judge what the learner said.
outcome: "right" if it would fix the finding or fully answers what was asked, in any wording and even by another \
route than the known fix; "partly" if it is on the way; "wrong" if it is mistaken or gives up; "no_try" if they said \
nothing or only asked something.
misunderstanding: the false belief behind their words, in under 12 words, or null. A gap is not a false belief.
isRepeat: whether that belief is one of the earlier misunderstandings, however it is worded.

Then each advisor gives one sentence.
pace: move on, stay, or slow down?
method: which approach will land? Name the style: tour (a walk through), socratic (questions), exercise (a small \
task) or game (find the fix). Keep the current one unless it is plainly failing.
depth: how much detail? Name the level. Keep the current one unless their words plainly show more or less.

strategy: the move that best serves all three, in under 15 words. The learner will see it, so name the teaching \
move and give away nothing of the answer.`;

/** One call holds all three advisors, and judges the try on the way. */
export function advicePrompt(subject: string, knownFix: string, lesson: Lesson, attempt: string): Prompt<Advice> {
  const { style, level, asked, misunderstandings } = lesson;
  return {
    name: "mentor_advice",
    system: advisorRules,
    context: subject + knownFix,
    task: `The lesson so far:\n${asData({ style, level, asked, earlierMisunderstandings: misunderstandings, learnerSaid: attempt })}`,
    schema: Advice,
  };
}

const Reply = z.object({ text: z.string(), question: z.string().nullable() });

const mentorRules = `You mentor a developer on one finding from a code review. They have already read the finding, so \
teach the idea behind it instead of repeating it. Speak to them directly, as a good colleague would: plain, kind and \
specific to this code, with no greeting and no flattery. Claim nothing about code that you cannot see. If the finding \
looks mistaken, say so. If they ask about something else, steer back. ${dataRule}

text: under 150 words, in short paragraphs. Code spans and fenced code are the only formatting.
question: the one question or task that you leave them with, in under 40 words and not repeated in the text; or null.`;

const byStyle: Record<Style, string> = {
  tour: "Walk through what the code does, where it goes wrong, the fix, and how to spot the like next time. Ask nothing.",
  socratic: "Lead by a question that takes them one step nearer to the fix. Do not state the fix.",
  exercise: "Teach the idea in brief, then set one small task that applies it. Do not solve the task.",
  game: "This is a game: they win by giving the fix and saying why it works. Your question is that challenge.",
};

const byLevel: Record<Level, string> = {
  beginner: "They are a beginner: define each term, and take one idea at a time.",
  intermediate: "They know the language, but not this pitfall.",
  expert: "They are an expert: be terse, and go to the invariant and the trade-offs.",
};

const byFraming: Record<Framing, string> = {
  mechanism: "Frame it by how the code works.",
  trace: "Frame it as a trace: follow one concrete input through the code, value by value.",
  analogy: "Frame it by an analogy from outside programming, then map that back to the code.",
  contrast: "Frame it by contrast: put a case that works beside one that fails.",
  consequence: "Frame it backwards: start from what a user would see go wrong, and work back to the code.",
};

const byHint: Record<Hint | "none", string> = {
  none: "Give no hint and no part of the fix: only set the scene or, after a try, say what that try would still get wrong.",
  direction: "Give a hint of direction only: what to think about. Name neither the expression to change nor the fix.",
  specifics: "Give a specific hint: the exact expression to change and what must hold there. Do not write the fix.",
  answer: "The game is over. Give the full answer: the fixed code and why it works. Ask nothing.",
};

const byOutcome: Record<Advice["outcome"], string> = {
  right: "Their answer is right: say so and why. If it is the whole fix, give the rule to take away and ask nothing.",
  partly: "Their answer is partly right: say which part holds, and that something is missing.",
  wrong: "Their answer is wrong: say so plainly, and take up the belief behind it.",
  no_try: "Answer what they asked, within these limits.",
};

interface LessonTurn {
  lesson: Lesson;
  attempt: string;
  advice?: Advice;
  /** Unset where the learner said nothing. */
  outcome?: Advice["outcome"];
  hint?: Hint;
  isStuck: boolean;
}

function directions({ lesson, outcome, hint, isStuck }: LessonTurn): string {
  const isPlaying = lesson.style === "game" && outcome !== "right";
  return [
    outcome && byOutcome[outcome],
    hint !== "answer" && byStyle[lesson.style],
    isPlaying && byHint[hint ?? "none"],
    byLevel[lesson.level],
    isStuck && "They have shown the same misunderstanding again, so the earlier explanation failed. Do not repeat it.",
    byFraming[lesson.framing],
  ]
    .filter(Boolean)
    .join("\n");
}

/** The model cannot give away a fix that it was never shown. */
const mayReveal = ({ lesson, outcome, hint }: LessonTurn) =>
  lesson.style === "tour" || hint === "answer" || outcome === "right";

export function replyPrompt(subject: string, knownFix: string, turn: LessonTurn): Prompt<z.infer<typeof Reply>> {
  const { lesson, attempt, advice } = turn;
  const notes = {
    youAsked: lesson.asked || undefined,
    learnerSaid: attempt || undefined,
    misunderstanding: advice?.misunderstanding ?? undefined,
    advisors: advice && [advice.pace.advice, advice.method.advice, advice.depth.advice],
    strategy: advice?.strategy,
  };
  const recap = advice ? `The lesson so far:\n${asData(notes)}\n\nThese directions outrank the advisors.\n` : "";
  return {
    name: "mentor_reply",
    system: mentorRules,
    context: mayReveal(turn) ? subject + knownFix : subject,
    task: recap + directions(turn),
    schema: Reply,
  };
}
