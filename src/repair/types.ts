import type { Config } from "../config/schema.js";
import type { Reader } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import type { Fix, Repair, TargetKind } from "../core/repair.js";
import type { Missing, Patch, Sandbox } from "../core/sandbox.js";
import type { Authorship } from "../core/triage.js";
import type { Budget, Model } from "../models/types.js";
import type { CommandResult } from "../oracles/commands.js";
import type { ScanResult } from "../oracles/scan.js";
import type { Verifier } from "../triage/regime.js";

/** The change to repair, and the rules that judge it. */
export interface RepairSubject extends Pick<ScanResult, "change" | "intent" | "policy" | "reader"> {
  config: Config;
  authorship: Authorship;
}

export interface RepairTools {
  available: Model[];
  budget: Budget;
  /** Only where the change's own code may run. */
  sandbox?: Sandbox;
  env: NodeJS.ProcessEnv;
  interrupted: () => Promise<boolean>;
  progress: (step: string) => void;
}

/** What the steps that repair one target share. Its `reader` shows the repository with `kept` applied. */
export interface RepairContext extends RepairSubject, RepairTools {
  target: Finding;
  kind: TargetKind;
  verifier: Verifier;
  /** Best first. */
  fixers: Model[];
  /** The models that may verify: trusted, and of no brand that wrote the change. The first to be asked comes first. */
  critics: Model[];
  /** The repository without `kept`. */
  head: Reader;
  /** The verified fixes of the targets before this one. */
  kept: Patch;
  /** The brands that wrote `kept`. */
  keptBrands: string[];
  /** The results of the commands with `kept` applied. */
  baseline: CommandResult[];
  /** An earlier fix has edited the target's own lines, and no oracle can say whether that fixed it too. */
  edited?: boolean;
  /** For a proof: the declarations in its file, with `kept` applied. */
  declarations?: Declaration[];
  /** For a failed command: the user's files and variables that the sandbox lacks. */
  missing?: Missing;
  /** Why `verifier` is "none", and what a person can do. */
  whyUnverifiable?: string;
  plan?: string;
}

/** A theorem or a definition, as Lean reports it. */
export interface Declaration {
  name: string;
  line: number;
  endLine: number;
  isTheorem: boolean;
  /** A hash of its type; empty where that holds a `sorry`. */
  statement: string;
  /** A hash of its value without the proofs in it; empty where that holds a `sorry`. */
  data: string;
  /** All that it rests on, through any lemma, besides Lean's three standard axioms. */
  axioms: string[];
}

export interface Candidate extends Omit<Fix, "verifiedBy"> {
  by: string;
}

/** A candidate after verification. It has no `candidate` where the fixer gave none that applies. */
export interface Evaluation {
  by: string;
  candidate?: Candidate;
  score: number;
  reason: string;
  /** It broke a rule, so nothing may be built on it. */
  refused?: boolean;
  /** The fixer says that only a person can fix this. */
  declined?: boolean;
  /** The command's result does not follow from the code, so no other candidate can be verified either. */
  flaky?: boolean;
  /** The failed command's output, for the next round. */
  feedback?: string;
  approvedBy?: string[];
  verifiedBy?: string[];
  commands?: CommandResult[];
}

/** What the attempts at one target came to. */
export interface StrategyResult extends Pick<Repair, "attempts" | "stop" | "notes" | "output" | "plan"> {
  winner?: Evaluation;
  alreadyFixed?: boolean;
  /** The plan waits for a person's approval. */
  waiting?: boolean;
}
