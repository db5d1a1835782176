import { z } from "zod";
import { levels, styles, type Lesson } from "../core/lesson.js";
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

const system = `A developer is learning why a code review raised a finding, and how to cure it. You are three \
advisors to their mentor. You do not write to the learner. ${dataRule}

First judge what the learner said.
outcome: "right" if it would cure the finding or fully answers what was asked, in any wording and even by another \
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
    system,
    context: subject + knownFix,
    task: `The lesson so far:\n${asData({ style, level, asked, earlierMisunderstandings: misunderstandings, learnerSaid: attempt })}`,
    schema: Advice,
  };
}
