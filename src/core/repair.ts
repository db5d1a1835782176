import { createPatch } from "diff";
import { patchKey, type Change } from "./change.js";
import { findingId, type Finding } from "./finding.js";
import type { RepairRecord } from "./repair-record.js";
import type { Patch } from "./sandbox.js";
import type { StopReason } from "./stop.js";

export type Regime = "REFINE" | "SELECT" | "DEFER";

/** The classes that have a success rate in the config, and the one that no edit can cure. */
export type TargetKind = "leftovers" | "lint" | "test" | "panel" | "proof" | "secret";

/** The checks that failed in CI are repaired as one finding, with their logs as its `detail`. */
export const checksId = findingId("command", "", "checks");

export interface Fix {
  patch: Patch;
  /** The files in `patch` as they were before it. */
  before: Patch;
  /** The fixer's own words. */
  summary: string;
  /** The brands whose models wrote it; none for an oracle's own suggestion. */
  brands: string[];
  /** The model that read and accepted it, in words, where no oracle can tell. */
  approvedBy?: string[];
  verifiedBy: string[];
}

/** One row of the table of rounds. */
export interface Attempt {
  label: string;
  by: string;
  /** 1 is a verified fix, 0 is no better than before, and below 0 is worse. */
  score: number;
  outcome: "kept" | "dropped" | "refused";
  reason: string;
}

/** What the five acts made of some proposals, by their labels. All of it is a model's text. */
export interface Acts {
  by: string;
  reviews: { label: string; steelman: string; flaws: { quote: string; problem: string }[]; rejection: string }[];
  comparison: string;
  /** Unset where none will do. */
  choice?: string;
  /** How several proposals would combine into a better one. */
  synthesis?: string;
}

export interface Repair {
  target: Finding;
  /** Unset for a target that was already gone. */
  route?: { regime: Regime; why: string };
  /** "cured": it was already gone, as when an earlier fix took it along. "planned": a debated plan awaits a go-ahead. */
  outcome: "fixed" | "cured" | "planned" | "deferred";
  fix?: Fix;
  attempts: Attempt[];
  stop?: StopReason | "economics" | "no-convergence" | "flaky";
  /** What was learned on the way, for whoever takes over. */
  notes: string[];
  /** What a command printed for the last candidate that it failed. Redacted. */
  output?: string;
  plan?: string;
}

/** Each fix was made and verified on top of those before it, so `patch` holds them all. */
export interface Repairs {
  repairs: Repair[];
  patch: Patch;
  /** The patched files as they are at the head. */
  originals: Patch;
  /** How many targets one run did not get to. */
  untried: number;
}

/** The debated plans that wait for a person's go-ahead. */
export const plansIn = ({ repairs }: Repairs): RepairRecord["plans"] =>
  repairs.flatMap(({ target, outcome, plan }) => (outcome === "planned" && plan ? { findingId: target.id, plan } : []));

/** Leaves most of the ledger to the findings. */
const mostStoredCharacters = 12_000;

/** What the run that carries out the waiting plans need not make again. */
export function finishedIn(made: Repairs, change: Change): RepairRecord["finished"] {
  let size = 0;
  const fixes = made.repairs
    .flatMap(({ target, fix }) => {
      if (!fix) return [];
      const { summary, brands, approvedBy, before } = fix;
      const diffs = [...fix.patch].map(([path, text]) => ({
        path,
        diff: createPatch("", before.get(path) ?? "", text),
      }));
      return { findingId: target.id, summary, brands, approvedBy, diffs };
    })
    .filter((fix) => (size += JSON.stringify(fix).length) <= mostStoredCharacters);
  return fixes.length > 0 && plansIn(made).length > 0 ? { change: patchKey(change.files), fixes } : undefined;
}

export interface Standing {
  name: string;
  lines: number;
  /** What the oracles hold against it. */
  faults: string[];
  /** Unset where no judge read it. */
  review?: Acts["reviews"][number];
}

/** The choice among competing branches or pull requests. */
export interface Selection {
  /** Best first. */
  ranking: Standing[];
  choice?: string;
  why: string;
  comparison?: string;
  /** The judge's advice. Nothing has verified it. */
  synthesis?: string;
}
