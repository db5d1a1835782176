import { z } from "zod";
import type { Finding } from "./finding.js";

export const styles = ["tour", "socratic", "exercise", "game"] as const;
export type Style = (typeof styles)[number];

export const levels = ["beginner", "intermediate", "expert"] as const;
export type Level = (typeof levels)[number];

export const framings = ["mechanism", "trace", "analogy", "contrast", "consequence"] as const;
export type Framing = (typeof framings)[number];

/** The rungs of the game's ladder. */
export const hints = ["direction", "specifics", "answer"] as const;
export type Hint = (typeof hints)[number];

/** Where one learner stands on one finding. */
export const Lesson = z.object({
  findingId: z.string(),
  learner: z.string(),
  style: z.enum(styles),
  level: z.enum(levels),
  /** What the learner set by flag, and so only the learner changes. */
  pinned: z.object({ style: z.boolean(), level: z.boolean() }),
  framing: z.enum(framings),
  /** Failed tries in the game, since the last right one. */
  failures: z.number(),
  /** The last few, in a model's words. */
  misunderstandings: z.array(z.string()),
  /** What the last reply asked, which the next try answers. */
  asked: z.string(),
});
export type Lesson = z.infer<typeof Lesson>;

/** One reply of the mentor. The strategy, text, question and problem are untrusted text. */
export type Explanation = { finding: Finding } & (
  | {
      kind: "taught";
      style: Style;
      level: Level;
      hint?: Hint;
      strategy: string;
      /** Changes of level, style and framing, a sentence each. */
      changes: string[];
      text: string;
      /** Empty when the lesson is over. */
      question: string;
    }
  | { kind: "untaught"; problem: string }
);
