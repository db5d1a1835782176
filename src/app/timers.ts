import type { JobSubject } from "./jobs.js";
import { problemOf } from "./log.js";
import type { MainServices } from "./services.js";
import { sweepPeriod } from "./sweep.js";

/** The first poll does the first sweep's work. */
export const startSweeping = (services: MainServices): Promise<() => void> =>
  repeat({ kind: "app" }, sweepPeriod, services, !services.pollPeriod);

export const startPolling = async (services: MainServices): Promise<() => void> =>
  services.pollPeriod ? repeat({ kind: "poll", installation: 0 }, services.pollPeriod, services) : () => {};

/** Queues a job once in each period, in whichever process claims it first. Gives the function that stops it. */
async function repeat(subject: JobSubject, period: number, { queue, store, log }: MainServices, atOnce = true) {
  const claim = async () =>
    (await store.count(`claim:${subject.kind}:${Math.floor(Date.now() / period)}`, 1, 2 * period)) === 1;
  const add = () => queue.add({ subject, reason: {} });
  async function tick(): Promise<void> {
    try {
      if (await claim()) await add();
    } catch (error) {
      log.error({ kind: subject.kind, ...problemOf(error) }, "Could not queue a timed job.");
    }
  }
  await claim();
  if (atOnce) await add();
  const timer = setInterval(() => void tick(), period);
  return () => clearInterval(timer);
}
