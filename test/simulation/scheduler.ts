import { setImmediate } from "node:timers/promises";
import { fetchInProcess } from "../support/http.js";

/** Timers, file reads and child processes. While one of a run's is under way, the run may yet make a request. */
const underWay = () =>
  process.getActiveResourcesInfo().filter((kind) => /Timeout|Immediate|FSReq|Process|MessagePort/.test(kind)).length;

/**
 * Runs jobs at once, as far as their concurrency groups allow. Every request to GitHub stops here, and `step` lets one
 * through only when all runs have come to rest, so the order depends on the dice alone.
 */
export function createScheduler({ dice, clock, note }) {
  const idle = underWay();
  let [running, waiting] = [[], []];
  let count = 0;

  function start(job) {
    const run = { ...job, id: ++count, requests: [], notBefore: 0 };
    run.fetch = (url, init) =>
      new Promise((resolve) => {
        run.requests.push({
          key: `${init.method} ${url} ${init.body}`,
          send: () => resolve(fetchInProcess(url, init)),
        });
        // A slow write is how an old verdict lands on a new one.
        const isWrite = init.method !== "GET" && !url.endsWith("/graphql");
        if (isWrite && dice.for(run.id, run.sent).chance(0.15)) run.notBefore = clock.ticks + 40;
      });
    running.push(run);
    note(`run ${run.id} starts: ${job.name}${job.group ? `, in ${job.group}` : ""}`);
    job.work(run).then(
      () => (run.ending = "done"),
      (error) => Object.assign(run, { ending: "failed", error }),
    );
  }

  /** As on GitHub, a newcomer cancels the job that waits in its group, unless the group keeps a queue. Jobs with one `key` wait as one. */
  function submit(job) {
    if (job.group && !job.queues) waiting = waiting.filter(({ group }) => group !== job.group);
    if (!job.key || !waiting.some(({ key }) => key === job.key)) waiting.push(job);
  }

  async function rest() {
    const isBusy = () => underWay() > idle || running.some((run) => !run.ending && run.requests.length === 0);
    const began = performance.now();
    do {
      await setImmediate();
      if (performance.now() - began > 60_000) throw new Error(`A run hangs on ${process.getActiveResourcesInfo()}`);
    } while (isBusy());
  }

  /** Clears away the runs that have ended, and starts the jobs that can start. */
  async function advance() {
    for (;;) {
      const ended = running.filter((run) => run.ending);
      running = running.filter((run) => !run.ending);
      for (const run of ended) {
        note(`run ${run.id} ${run.ending}${run.error ? `: ${run.error.message}` : ""}`);
        run.onEnd?.(run);
      }
      const next = waiting.find(({ group }) => !group || !running.some((run) => run.group === group));
      if (!next) return;
      waiting = waiting.filter((job) => job !== next);
      start(next);
      await rest();
    }
  }

  /** Lets one request through. Gives false if there is none, or if `patient` and all are delayed. */
  async function step({ patient = false } = {}) {
    if (waiting.length > 0) await advance();
    const ready = running.filter(({ notBefore }) => notBefore <= clock.ticks);
    const run = dice.pick(ready.length > 0 || patient ? ready : running);
    if (!run) return false;
    clock.tick();
    run.requests.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
    const [request] = run.requests.splice(dice.below(run.requests.length), 1);
    run.sent = (run.sent ?? 0) + 1;
    scheduler.current = run;
    request.send();
    await rest();
    scheduler.current = undefined;
    await advance();
    return true;
  }

  /** The process dies: its requests are never sent. */
  async function crash() {
    const run = dice.pick(running);
    if (run) run.ending = "crashed";
    await advance();
  }

  async function drain() {
    for (let steps = 0; await step(); steps++) if (steps > 5000) throw new Error("The runs do not come to an end");
  }

  const scheduler = { submit, step, crash, drain, current: undefined };
  return scheduler;
}
