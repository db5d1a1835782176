import pLimit from "p-limit";
import { keyOf, type QueueJob, type JobReason, type JobSubject } from "../jobs.js";

export interface JobRun {
  subject: JobSubject;
  /** Jobs go on merging into the run until it calls this. Gives none if an earlier run took them. */
  takeReasons(): Promise<JobReason[]>;
  /** Aborted once another process may have taken the subject over. */
  lost?: AbortSignal;
}

export type Work = (run: JobRun) => Promise<void>;

export interface Queue {
  start(work: Work): void;
  /** Jobs that come within `delay` merge into one run. Those that come during a run cause one more. */
  add(job: QueueJob, delay?: number): Promise<void>;
  /** Adds the job at `time`, in place of the one with the same `timerOf`. */
  addAt(job: QueueJob, time: number): Promise<void>;
  /** What waits for `addAt` is not counted. */
  load(): Promise<{ queued: number; running: number }>;
  /** Resolves once this process can end without losing a job that is due. */
  drain(): Promise<void>;
}

/** What every process should know. Any of it can be forgotten, at the cost of requests or of the day's count. */
export interface Store {
  get<T extends object | number>(key: string): Promise<T | undefined>;
  set(key: string, value: object | number, ttl: number): Promise<void>;
  /** Adds to a counter, and gives its new value. */
  count(key: string, amount: number, ttl: number): Promise<number>;
  /** Sets a value if it is still `before`, and gives whether it was. */
  swap(key: string, before: object | undefined, after: object, ttl: number): Promise<boolean>;
}

/** So that a process contends only with other processes. */
const oneAtATime = pLimit(1);

/** Changes a value atomically, and gives the new one. `change` runs again if another process came between. */
export const updateIn = <T extends object>(store: Store, key: string, ttl: number, change: (value?: T) => T) =>
  oneAtATime(async () => {
    for (;;) {
      const before = await store.get<T>(key);
      const after = change(before);
      if (await store.swap(key, before, after, ttl)) return after;
    }
  });

export type OnError = (error: unknown) => void;

export interface Backend {
  queue: Queue;
  store: Store;
}

/** In each process. Most of them only wait, for a model or for one of their installation's slots. */
export const mostRuns = 500;

/** A sweep that is put off for long must not take the place of a run that is due sooner. */
export const timerOf = ({ subject, reason }: QueueJob): string =>
  keyOf(subject) + (reason.queued ?? "") + (reason.priority ?? "");
