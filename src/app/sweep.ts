import { targetsOf } from "../engine/targets.js";
import type { PullWorld } from "../engine/world.js";
import { allPages, type Client } from "../github/client.js";
import { placeOf, type Subject } from "./jobs.js";
import { problemOf } from "./log.js";
import type { Services } from "./services.js";

const period = 5 * 60_000;
/** Between repositories, so that a sweep neither crowds out webhooks nor trips a secondary rate limit. */
const spacing = 250;

/** Sweeps now, and then once in each period, in whichever process claims it first. Gives the function that stops it. */
export async function startSweeping({ queue, store, log }: Services): Promise<() => void> {
  const claim = async () => (await store.count(`sweep:${Math.floor(Date.now() / period)}`, 1, 2 * period)) === 1;
  const sweep = () => queue.add({ subject: { kind: "app" }, reason: {} });
  async function tick(): Promise<void> {
    try {
      if (await claim()) await sweep();
    } catch (error) {
      log.error(problemOf(error), "Could not start a sweep.");
    }
  }
  await claim();
  await sweep();
  const timer = setInterval(() => void tick(), period);
  return () => clearInterval(timer);
}

export async function sweepApp(client: Client, { queue }: Services): Promise<string> {
  const all = await allPages(async (paging) => (await client.request("GET /app/installations", paging)).data);
  for (const { id } of all.filter((installation) => !installation.suspended_at)) {
    await queue.add({ subject: { kind: "installation", installation: id }, reason: {} });
  }
  return "done";
}

export async function sweepInstallation(installation: number, client: Client, services: Services): Promise<string> {
  const { queue, installations } = services;
  if (await installations.isScarce(installation)) return "skipped";
  const all = await allPages(
    async (paging) => (await client.request("GET /installation/repositories", paging)).data.repositories,
  );
  // GitHub counts pull requests among the open issues.
  const live = all.filter(({ archived, disabled, open_issues_count: open }) => !archived && !disabled && open !== 0);
  const gap = Math.min(spacing, period / 2 / live.length);
  for (const [index, { owner, name }] of live.entries()) {
    const subject = { kind: "repository", all: false, installation, owner: owner.login, repo: name } as const;
    await (index === 0
      ? queue.add({ subject, reason: {} })
      : queue.addAt({ subject, reason: {} }, Date.now() + index * gap));
  }
  return "done";
}

export async function sweepRepository(
  subject: Subject & { kind: "repository" },
  world: PullWorld,
  { queue, installations }: Services,
): Promise<string> {
  if (!subject.all && (await installations.isScarce(subject.installation))) return "skipped";
  for (const { number, head } of await targetsOf({ kind: "sweep", all: subject.all }, world)) {
    await queue.add({ subject: { kind: "pull", number, ...placeOf(subject) }, reason: { head } });
  }
  return "done";
}
