import type { Progress } from "./progress.js";

export interface Place {
  installation: number;
  owner: string;
  repo: string;
}

/** What to look at. Jobs on one subject merge, and never run at the same time. */
export type Subject =
  | { kind: "app" }
  | { kind: "installation"; installation: number }
  | ({ kind: "repository"; all: boolean } & Place)
  | ({ kind: "head"; head: string } & Place)
  | ({ kind: "pull"; number: number } & Place);

/** Why to look. A run gets the reasons of all the jobs that merged into it. */
export interface Reason {
  head?: string;
  /** A merge-queue commit that awaits the verdict. */
  queued?: string;
  progress?: Progress;
  /** Only time has passed. */
  timed?: boolean;
  /** Failed runs so far. */
  failures?: number;
}

export interface Job {
  subject: Subject;
  reason: Reason;
}

export const keyOf = (subject: Subject): string => JSON.stringify(subject, Object.keys(subject).sort());

export const placeOf = ({ installation, owner, repo }: Place): Place => ({ installation, owner, repo });
