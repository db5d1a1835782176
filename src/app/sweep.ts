import { targetsOf } from "../engine/events/targets.js";
import type { PullDeps } from "../engine/deps.js";
import type { Client } from "../github/client.js";
import { listInstallations, listRepositories } from "../github/installations.js";
import { placeOf, type Reason, type Subject } from "./jobs.js";
import { repeat } from "./repeat.js";
import type { MainServices, Services } from "./services.js";

const period = 5 * 60_000;
/** Between repositories, so that a sweep neither crowds out webhooks nor trips a secondary rate limit. */
const spacing = 250;

/** Gives the function that stops it. The first poll does the first sweep's work. */
export const startSweeping = (services: MainServices): Promise<() => void> =>
  repeat({ kind: "app" }, period, services, { atOnce: !services.pollPeriod });

export async function sweepApp(client: Client, { queue }: Services): Promise<string> {
  for (const installation of await listInstallations(client)) {
    await queue.add({ subject: { kind: "installation", installation }, reason: {} });
  }
  return "done";
}

export async function sweepInstallation(
  { installation, all = false }: Subject & { kind: "installation" },
  client: Client,
  services: Services,
): Promise<string> {
  const { queue, installations } = services;
  if (!all && (await installations.isScarce(installation))) return "skipped";
  const live = (await listRepositories(client)).filter(({ mayHavePulls }) => mayHavePulls);
  const gap = Math.min(spacing, period / 2 / live.length);
  for (const [index, { owner, repo }] of live.entries()) {
    const subject = { kind: "repository", all, installation, owner, repo } as const;
    await (index === 0
      ? queue.add({ subject, reason: {} })
      : queue.addAt({ subject, reason: {} }, Date.now() + index * gap));
  }
  return "done";
}

export async function sweepRepository(
  subject: Subject & { kind: "repository" },
  asked: Reason["priority"],
  deps: PullDeps,
  { queue, installations }: Services,
): Promise<string> {
  if (!subject.all && (await installations.isScarce(subject.installation))) return "skipped";
  const priority = asked ?? (subject.all ? "backlog" : "sweep");
  for (const { number, head } of await targetsOf({ kind: "sweep", all: subject.all }, deps)) {
    await queue.add({ subject: { kind: "pull", number, ...placeOf(subject) }, reason: { head, priority } });
  }
  return "done";
}
