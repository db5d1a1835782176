import type { Priority } from "../github/pacing.js";
import type { Progress } from "./progress.js";

export interface Place {
  installation: number;
  owner: string;
  repo: string;
}

/** What to look at. Jobs on one subject merge, and never run at the same time. */
export type Subject =
  | { kind: "app" }
  | { kind: "installation"; installation: number; all?: boolean }
  /** Installation 0 is the App, whose poll finds the installations. */
  | { kind: "poll"; installation: number }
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
  /** For work that gives way to events. */
  priority?: Extract<Priority, "sweep" | "backlog">;
}

/** A run is as urgent as the most urgent of its reasons. */
export function priorityOf(reasons: Reason[]): Reason["priority"] {
  if (reasons.some(({ priority }) => !priority)) return undefined;
  return reasons.some(({ priority }) => priority === "backlog") ? "backlog" : "sweep";
}

export interface Job {
  subject: Subject;
  reason: Reason;
}

export const keyOf = (subject: Subject): string => JSON.stringify(subject, Object.keys(subject).sort());

export const placeOf = ({ installation, owner, repo }: Place): Place => ({ installation, owner, repo });
