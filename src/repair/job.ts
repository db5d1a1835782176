import type { Config } from "../config/schema.js";
import type { Change, Intent, Reader } from "../core/change.js";
import type { Policy } from "../core/policy.js";
import type { Finding } from "../core/finding.js";
import type { Attempt, Fix, Repair, TargetKind } from "../core/repair.js";
import type { Missing, Patch, Sandbox } from "../core/sandbox.js";
import type { Authorship } from "../core/triage.js";
import type { Budget, Model } from "../models/types.js";
import type { CommandResult } from "../oracles/commands.js";
import type { Verifier } from "../triage/regime.js";
import type { Declaration } from "./declarations.js";

/** The change to repair, and the rules that judge it. */
export interface Subject {
  change: Change;
  intent: Intent;
  policy: Policy;
  config: Config;
  authorship: Authorship;
}

export interface Tools {
  available: Model[];
  budget: Budget;
  /** The repository at the head. */
  reader: Reader;
  /** Only where the change's own code may run. */
  sandbox?: Sandbox;
  env: NodeJS.ProcessEnv;
  interrupted: () => Promise<boolean>;
  progress: (step: string) => void;
}

/** What the steps that repair one target share. Its `reader` shows the fixes kept so far. */
export interface Job extends Subject, Tools {
  target: Finding;
  kind: TargetKind;
  verifier: Verifier;
  /** Best first. */
  fixers: Model[];
  /** The models that may verify: trusted, and of no brand that wrote the change. The first to be asked comes first. */
  critics: Model[];
  /** The repository without `kept`. */
  head: Reader;
  kept: Patch;
  /** The brands that wrote `kept`. */
  keptBrands: string[];
  /** How the commands end with `kept`. */
  baseline: CommandResult[];
  /** An earlier fix has edited the target's own lines, and no oracle can say whether that cured it. */
  edited?: boolean;
  /** For a proof: what Lean makes of its file with `kept`. */
  declarations?: Declaration[];
  /** For a failed command: what it had to do without. */
  missing?: Missing;
  plan?: string;
}

export interface Candidate extends Omit<Fix, "verifiedBy"> {
  by: string;
}

/** A candidate after verification. It has no `candidate` where the fixer gave none that applies. */
export interface Trial {
  by: string;
  candidate?: Candidate;
  score: number;
  reason: string;
  /** It broke a rule, so nothing may be built on it. */
  refused?: boolean;
  /** The fixer says that it takes a person. */
  declined?: boolean;
  /** The command's result does not follow from the code, so no other candidate can be verified either. */
  flaky?: boolean;
  /** The oracle's own words, for the next round. */
  feedback?: string;
  approvedBy?: string[];
  verifiedBy?: string[];
  commands?: CommandResult[];
}

/** How a regime ended. */
export type Ending = Pick<Repair, "attempts" | "stop" | "notes" | "output"> & { winner?: Trial; cured?: boolean };

export function attemptOf(label: string, { by, score, reason, refused }: Trial, kept: boolean): Attempt {
  return { label, by, score, reason, outcome: kept ? "kept" : refused ? "refused" : "dropped" };
}
