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

type Score = "risk" | "added";

const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** For each commit of one label, the share of those of the other that it is ordered rightly against. A tie counts half. */
function placements(samples: Sample[], buggy: boolean, score: Score): number[] {
  const others = samples.filter((sample) => sample.buggy !== buggy);
  const direction = buggy ? 1 : -1;
  return samples
    .filter((sample) => sample.buggy === buggy)
    .map((sample) => mean(others.map((other) => (1 + direction * Math.sign(sample[score] - other[score])) / 2)));
}

/** The chance that a bug-introducing commit scores above a clean one. */
export const auc = (samples: Sample[], score: Score): number => mean(placements(samples, true, score));

/** The 95% interval of what risk gains in AUC over added lines, by DeLong's method. */
export function gainInterval(samples: Sample[]): [number, number] {
  const gain = auc(samples, "risk") - auc(samples, "added");
  function variance(buggy: boolean): number {
    const baseline = placements(samples, buggy, "added");
    const gains = placements(samples, buggy, "risk").map((placement, index) => placement - (baseline[index] ?? 0));
    return mean(gains.map((each) => (each - gain) ** 2)) / (gains.length - 1);
  }
  const margin = 1.96 * Math.sqrt(variance(true) + variance(false));
  return [gain - margin, gain + margin];
}
