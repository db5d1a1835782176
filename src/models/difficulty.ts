/** What code knows about a problem before any model has seen it. */
export interface DifficultyInput {
  /** The finding or the failure, in words. */
  text: string;
  /** Whether it stops the merge. */
  severe: boolean;
  /** The files and changed lines that it may involve. */
  files: number;
  lines: number;
  /** Attempts that failed, or seats that were contradicted. */
  setbacks: number;
}

/** From this difficulty on, a debate is worth its calls. */
export const hardDifficulty = 7;

/** Problems that tracing one path through the code does not settle. */
const subtle =
  /\b(races?|deadlock\w*|concurren\w+|mutex\w*|atomic\w*|threads?|goroutines?|transactions?|overflow\w*|crypto\w*|auth(entic|ori[sz])\w+|inject\w+|invariants?|flaky|theorem|lemma|sorry)\b/i;

/** The rubric, 1 to 10. */
export function difficultyOf({ text, severe, files, lines, setbacks }: DifficultyInput): number {
  const points = [
    severe ? 2 : 0,
    subtle.test(text) ? 4 : 0,
    files > 1 ? 1 : 0,
    lines > 100 ? 1 : 0,
    Math.min(3, setbacks),
  ];
  return Math.min(
    10,
    points.reduce((sum, point) => sum + point, 1),
  );
}
