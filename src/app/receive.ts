import type { Probot } from "probot";
import { ZodError } from "zod";
import { jobsOf } from "./deliveries.js";
import type { Job } from "./jobs.js";
import { problemOf } from "./log.js";
import type { MainServices } from "./services.js";

/** Long enough to merge the events of one push or one review. */
const debounce = 250;

/** Probot sends the status and the message to the caller. */
const refusal = (status: number, message: string) => Object.assign(new Error(message), { status });

/** A delivery is acknowledged as soon as its jobs are queued. */
export function receiveDeliveries(probot: Probot, { queue, log, metrics, rush }: MainServices): void {
  function read(event: string, payload: unknown): Job[] {
    try {
      return jobsOf(event, payload);
    } catch (error) {
      if (!(error instanceof ZodError)) log.error({ event, ...problemOf(error) }, "Could not read a delivery.");
      throw refusal(400, `This is not a GitHub App's ${event} payload.`);
    }
  }

  probot.onAny(async ({ id, name, payload }) => {
    rush.noteDelivery();
    const jobs = read(name, payload);
    await Promise.all(jobs.map((job) => queue.add(job, debounce))).catch((error: unknown) => {
      log.error({ delivery: id, ...problemOf(error) }, "Could not queue a delivery.");
      throw refusal(503, "The delivery could not be queued.");
    });
    const result = jobs.length > 0 ? "queued" : "dropped";
    metrics.deliveries.inc({ result });
    log.debug({ delivery: id, event: name, result }, "A delivery came.");
  });
  probot.onError(() => metrics.deliveries.inc({ result: "refused" }));
}
