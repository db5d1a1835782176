export interface Sample {
  buggy: boolean;
  added: number;
  risk: number;
  /** The thresholds at which selectivity fires. */
  firesAt: Set<number>;
}

export interface Point {
  /** The share of all commits that no panel reads. */
  skip: number;
  /** The same share of the bug-introducing commits. */
  miss: number;
}

export function skipAndMiss(samples: Sample[], fires: (sample: Sample) => boolean): Point {
  const skipped = (some: Sample[]) => some.filter((sample) => !fires(sample)).length / some.length;
  return { skip: skipped(samples), miss: skipped(samples.filter((sample) => sample.buggy)) };
}

/** The chance that a bug-introducing commit scores above a clean one. A tie counts half. */
export function auc(samples: Sample[], score: "risk" | "added"): number {
  const buggy = samples.filter((sample) => sample.buggy).map((sample) => sample[score]);
  const clean = samples.filter((sample) => !sample.buggy).map((sample) => sample[score]);
  let wins = 0;
  for (const a of buggy) for (const b of clean) wins += (1 + Math.sign(a - b)) / 2;
  return wins / (buggy.length * clean.length);
}

/** The 95% interval of what risk gains in AUC over added lines, by the jackknife, which needs no random numbers. */
export function gainInterval(samples: Sample[]): [number, number] {
  const gain = (some: Sample[]) => auc(some, "risk") - auc(some, "added");
  const whole = gain(samples);
  const squares = samples.reduce((sum, _, index) => sum + (gain(samples.toSpliced(index, 1)) - whole) ** 2, 0);
  const margin = 1.96 * Math.sqrt(squares * (1 - 1 / samples.length));
  return [whole - margin, whole + margin];
}
