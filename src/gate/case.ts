import type { Config } from "../config/schema.js";
import type { Assessment } from "../core/assessment.js";
import type { Ledger } from "../core/ledger.js";
import type { Remedy } from "../core/report.js";
import type { Snapshot } from "../core/snapshot.js";

/** The workflow job that this run is, where it is the Action. */
export interface OwnJob {
  workflow: string;
  job: string;
  runId: number;
}

export type PanelState = { state: "idle" | "due" } | { state: "withheld"; why: string; remedy: Remedy };

/** All that the gate looks at. A local branch has no snapshot. */
export interface Case {
  config: Config;
  ledger: Ledger;
  assessment: Assessment;
  panel: PanelState;
  now: number;
  snapshot?: Snapshot;
  ownJob?: OwnJob;
  /** The command oracles are to run on this head, and have not. */
  commandsDue?: boolean;
  /** How it was judged, for the report. */
  notes?: string[];
}

export type PullCase = Case & { snapshot: Snapshot };
