import type { Config } from "../config/schema.js";
import type { Change, ChangedFile, Intent } from "../core/change.js";
import { listSome, plural } from "../text/words.js";
import { isTest, kindOf, reviewable } from "./paths.js";
import { sensitivePaths } from "./sensitive.js";
import { sizeOf, type Size } from "./size.js";
import { steeringText } from "./steering.js";
import { weakensTests } from "./tests.js";
import { newDependencies } from "./versions.js";

export interface TriageInput {
  change: Change;
  intent: Intent;
  config: Config;
  noCi: boolean;
  /** How many advisory lint findings the oracles made. */
  advice: number;
}

/** What risk and selectivity are computed from. Only reviewable files count. */
export interface Signals {
  files: ChangedFile[];
  size: Size;
  changesSource: boolean;
  addsToTests: boolean;
  sensitive: string[];
  /** The manifests that gained a dependency. */
  manifests: string[];
  weakening?: string;
  steering?: string;
  noCi: boolean;
  advice: number;
}

export function signalsOf({ change, intent, config, noCi, advice }: TriageInput): Signals {
  const files = reviewable(change.files, config);
  return {
    files,
    size: sizeOf(files),
    changesSource: files.some((file) => kindOf(file.path) === "source"),
    addsToTests: files.some((file) => isTest(file.path) && file.additions > 0),
    sensitive: sensitivePaths(files, config),
    manifests: files.filter((file) => newDependencies(file) > 0).map((file) => file.path),
    weakening: weakensTests(files),
    steering: steeringText({ ...change, files }, intent),
    noCi,
    advice,
  };
}

export interface Term {
  /** Hundredths of risk. Whole, so that the terms as shown add up to the risk as shown. */
  points: number;
  reason: string;
}

const perDoubling = (points: number, count: number) => Math.round(points * Math.log2(1 + count));
const when = (condition: unknown, points: number) => (condition ? points : 0);

/** The first three weights and the one for missing tests are fitted (docs/calibration.md); the rest are judgement. */
export function riskTerms(signals: Signals): Term[] {
  const { files, size, sensitive, manifests, weakening, steering, advice } = signals;
  if (files.length === 0) return [];
  const terms: [number, string][] = [
    [perDoubling(3, size.fresh), `${plural(size.fresh, "new line")} of code`],
    [
      perDoubling(3, size.branches),
      `${plural(size.branches, "new condition")} or ${size.branches === 1 ? "loop" : "loops"}`,
    ],
    [perDoubling(0.5, size.changed), `${plural(size.changed, "line")} added or removed`],
    [when(signals.changesSource && !signals.addsToTests, 2), "source changed without a test"],
    [perDoubling(0.5, Math.floor(files.length / 4)), `spread over ${files.length} files`],
    [when(sensitive.length, 3), `sensitive: ${listSome(sensitive)}`],
    [when(manifests.length, 5), `new dependency in ${listSome(manifests)}`],
    [when(weakening, 3), `weakens the tests: ${weakening}`],
    [when(steering, 30), `text that addresses an AI reviewer, in ${steering}`],
    [perDoubling(2, Math.min(advice, 7)), plural(advice, "lint warning")],
    [when(signals.noCi, 2), "no CI ran"],
  ];
  return terms.filter(([points]) => points > 0).map(([points, reason]) => ({ points, reason }));
}
