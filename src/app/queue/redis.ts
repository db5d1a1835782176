import { Queue as BullQueue, Worker, type Job as BullJob } from "bullmq";
import { Redis, type ChainableCommander } from "ioredis";
import { ConvergeError, messageOf } from "../../core/errors.js";
import { Retryable } from "../../github/errors.js";
import { keyOf, type JobReason, type JobSubject, type QueueJob } from "../jobs.js";
import { mostRuns, timerOf, type Backend, type OnError, type Queue, type Store, type Work } from "./types.js";

const day = 24 * 60 * 60_000;
/** A dead worker's runs pass to another once their locks end and a stall check sees it. */
const locking = { lockDuration: 8000, lockRenewTime: 2000, stalledInterval: 1000, maxStalledCount: 5 };

/** `prefix` keeps Apps that share a Redis apart. */
export async function redisBackend(url: string, prefix: string, onError: OnError): Promise<Backend> {
  // While Redis is away a delivery fails at once, rather than pile up in memory.
  const redis = new Redis(url, { lazyConnect: true, enableOfflineQueue: false, commandTimeout: 5000 });
  let cause: unknown;
  redis.on("error", (error) => (cause = error));
  await redis.connect().catch((error: unknown) => {
    redis.disconnect();
    throw new ConvergeError(
      `Could not connect to Redis (${messageOf(cause ?? error)}). Start it, correct REDIS_URL, or unset that to queue in this process.`,
    );
  });
  return { queue: redisQueue(redis, prefix, onError), store: redisStore(redis, prefix) };
}

/** A temporary failure, so it is retried. */
const redisFailure = (error: unknown) => new Retryable(`Redis failed (${messageOf(error)}). Check that it is running.`);
const failed = (error: unknown) => Promise.reject(redisFailure(error));

/** Gives each command's reply. */
async function transact(commands: ChainableCommander): Promise<unknown[]> {
  return ((await commands.exec().catch(failed)) ?? []).map(([error, reply]) => {
    if (error) throw redisFailure(error);
    return reply;
  });
}

/**
 * BullMQ keeps one job for each subject, and one more while that runs, so a job's lock is its subject's. It cannot
 * merge their data, so the reasons wait beside it in a set.
 */
function redisQueue(redis: Redis, prefix: string, onError: OnError): Queue {
  const options = { connection: redis, prefix, defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
  const onRedisError = (error: unknown) => onError(redisFailure(error));
  const runs = new BullQueue<JobSubject>("runs", options).on("error", onRedisError);
  const timers = new BullQueue<QueueJob>("timers", options).on("error", onRedisError);
  const leases = new Map<string | undefined, NodeJS.Timeout>();
  const inboxOf = (subject: JobSubject) => `${prefix}:reasons:${keyOf(subject)}`;
  let workers: Worker[] = [];

  async function add({ subject, reason }: QueueJob, delay = 0): Promise<void> {
    await transact(redis.multi().sadd(inboxOf(subject), JSON.stringify(reason)).pexpire(inboxOf(subject), day));
    await runs
      .add(subject.kind, subject, { delay, deduplication: { id: keyOf(subject), keepLastIfActive: true } })
      .catch(failed);
  }

  /** The reasons stay in Redis until the run ends, for whoever takes it over. */
  async function runJob({ id, data: subject }: BullJob<JobSubject>, work: Work): Promise<void> {
    const [inbox, taken] = [inboxOf(subject), `${inboxOf(subject)}:taken`];
    async function takeReasons(): Promise<JobReason[]> {
      const take = redis.multi().sunionstore(taken, taken, inbox).del(inbox).pexpire(taken, day).smembers(taken);
      return ((await transact(take)).at(-1) as string[]).map((text) => JSON.parse(text) as JobReason);
    }

    const lost = new AbortController();
    const giveUp = () =>
      lost.abort(new Retryable("The run's lock in Redis ended, so another process may take it over."));
    const lease = setTimeout(giveUp, locking.lockDuration - locking.stalledInterval);
    leases.set(id, lease);
    try {
      await work({ subject, takeReasons, lost: lost.signal });
      if (!lost.signal.aborted) await redis.del(taken).catch(failed);
    } finally {
      clearTimeout(lease);
      if (leases.get(id) === lease) leases.delete(id);
    }
  }

  function start(work: Work): void {
    const connection = redis.duplicate({
      lazyConnect: false,
      enableOfflineQueue: true,
      commandTimeout: undefined,
      maxRetriesPerRequest: null,
    });
    const settings = { connection, prefix, ...locking, concurrency: mostRuns };
    const runner = new Worker<JobSubject>("runs", (job) => runJob(job, work), settings);
    runner.on("locksRenewed", ({ jobIds }) => jobIds.forEach((id) => leases.get(id)?.refresh()));
    workers = [runner, new Worker<QueueJob>("timers", (job) => add(job.data), settings)];
    for (const worker of workers) worker.on("error", onRedisError).on("failed", (_job, error) => onError(error));
  }

  return {
    start,
    add,
    async addAt(job, time) {
      const deduplication = { id: timerOf(job), replace: true };
      await timers
        .add(job.subject.kind, job, { delay: Math.max(0, Math.ceil(time - Date.now())), deduplication })
        .catch(failed);
    },
    async load() {
      const { waiting = 0, delayed = 0, active = 0 } = await runs.getJobCounts("waiting", "delayed", "active");
      return { queued: waiting + delayed, running: active };
    },
    drain: async () => void (await Promise.all(workers.map((worker) => worker.close()))),
  };
}

const setIfUnchanged = `if (redis.call("GET", KEYS[1]) or "") ~= ARGV[1] then return 0 end
redis.call("SET", KEYS[1], ARGV[2], "PX", ARGV[3])
return 1`;

function redisStore(redis: Redis, prefix: string): Store {
  const named = (key: string) => `${prefix}:store:${key}`;
  return {
    async get<T>(key: string) {
      const text = await redis.get(named(key)).catch(failed);
      return text ? (JSON.parse(text) as T) : undefined;
    },
    async swap(key, before, after, ttl) {
      const texts = [before ? JSON.stringify(before) : "", JSON.stringify(after)];
      return (await redis.eval(setIfUnchanged, 1, named(key), ...texts, ttl).catch(failed)) === 1;
    },
    set: async (key, value, ttl) =>
      void (await redis.set(named(key), JSON.stringify(value), "PX", Math.ceil(ttl)).catch(failed)),
    async count(key, amount, ttl) {
      const [total] = await transact(redis.multi().incrby(named(key), amount).pexpire(named(key), ttl));
      return Number(total);
    },
  };
}
