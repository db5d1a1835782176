import { EventEmitter, once } from "node:events";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { Retryable } from "../../github/errors.js";
import { keyOf, type JobReason, type JobSubject, type QueueJob } from "../jobs.js";
import { mostRuns, timerOf, type Backend, type OnError, type Queue, type Store } from "./types.js";

const mostSubjects = 50_000;

export const memoryBackend = (onError: OnError): Backend => ({ queue: memoryQueue(onError), store: memoryStore() });

interface QueueEntry {
  subject: JobSubject;
  reasons: Map<string, JobReason>;
  delay: number;
}

function memoryQueue(onError: OnError): Queue {
  const entries = new Map<string, QueueEntry>();
  const timers = new Map<string, NodeJS.Timeout>();
  const limit = pLimit(mostRuns);
  const events = new EventEmitter();
  const started = once(events, "start") as Promise<Parameters<Queue["start"]>>;

  function schedule(key: string, entry: QueueEntry): void {
    function takeReasons(): Promise<JobReason[]> {
      const reasons = [...entry.reasons.values()];
      entry.reasons.clear();
      return Promise.resolve(reasons);
    }
    async function run(): Promise<void> {
      const [work] = await started;
      await work({ subject: entry.subject, takeReasons }).catch(onError);
      if (entry.reasons.size > 0) return schedule(key, entry);
      entries.delete(key);
      if (entries.size === 0) events.emit("empty");
    }
    setTimeout(() => void limit(run), entry.delay);
  }

  function add({ subject, reason }: QueueJob, delay = 0): Promise<void> {
    const key = keyOf(subject);
    const known = entries.get(key);
    if (!known && entries.size >= mostSubjects) return Promise.reject(new Retryable("The queue is full."));
    const entry = known ?? { subject, reasons: new Map<string, JobReason>(), delay };
    entry.reasons.set(JSON.stringify(reason), reason);
    entry.delay = delay;
    entries.set(key, entry);
    if (!known) schedule(key, entry);
    return Promise.resolve();
  }

  function addAt(job: QueueJob, time: number): Promise<void> {
    const key = timerOf(job);
    function fire(): void {
      timers.delete(key);
      add(job).catch(onError);
    }
    clearTimeout(timers.get(key));
    timers.set(key, setTimeout(fire, Math.max(0, time - Date.now())).unref());
    return Promise.resolve();
  }

  return {
    start: (work) => void events.emit("start", work),
    add,
    addAt,
    load: () => Promise.resolve({ queued: entries.size - limit.activeCount, running: limit.activeCount }),
    async drain() {
      if (entries.size > 0) await once(events, "empty");
    },
  };
}

function memoryStore(): Store {
  const values = new LRUCache<string, object | number>({ max: 20_000 });
  // Apart, so that a busy day cannot push a count out.
  const counts = new LRUCache<string, object | number>({ max: 20_000 });
  return {
    get: <T>(key: string) => Promise.resolve((values.get(key) ?? counts.get(key)) as T | undefined),
    set: (key, value, ttl) => Promise.resolve(void values.set(key, value, { ttl })),
    count(key, amount, ttl) {
      const total = Number(counts.get(key) ?? 0) + amount;
      counts.set(key, total, { ttl });
      return Promise.resolve(total);
    },
    swap(key, before, after, ttl) {
      const isUnchanged = JSON.stringify(counts.get(key)) === JSON.stringify(before);
      if (isUnchanged) counts.set(key, after, { ttl });
      return Promise.resolve(isUnchanged);
    },
  };
}
