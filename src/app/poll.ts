import pLimit from "p-limit";
import type { GitHubClient } from "../github/client.js";
import { rateLimitWait } from "../github/errors.js";
import { listRepositories, type ListedRepository } from "../github/installations.js";
import { readActivity, type Activity } from "../github/open-pulls.js";
import type { InstalledRepo, QueueJob } from "./jobs.js";
import { problemOf, type Log } from "./log.js";
import type { RunServices } from "./services.js";

const hour = 60 * 60_000;
/** Of an installation's 5,000 or more. The runs that polls lead to need the rest. */
const pointsPerHour = 2000;

/** Queues what has changed since the last poll. Polls that cost much are spaced out, to stay within the rate limit. */
export async function pollInstallation(
  installation: number,
  client: GitHubClient,
  log: Log,
  { queue, store, installations, pollPeriod }: RunServices,
): Promise<string> {
  const pauseKey = `polled:${installation}`;
  if (await store.get(pauseKey)) return "skipped";
  const began = Date.now();

  /** Gives the points that it cost. */
  async function poll({ owner, repo, mayHavePulls }: ListedRepository): Promise<number> {
    const key = `activity:${installation}:${owner}/${repo}`;
    const before = await store.get<Activity>(key);
    const { activity, points } = mayHavePulls
      ? await readActivity({ client, repo: { owner, repo } }, before?.pulls.length ?? 0)
      : { activity: { pulls: [] }, points: 0 };
    for (const job of jobsFor({ installation, owner, repo }, before, activity)) await queue.add(job);
    // Last, so that a change whose job was not queued is seen again.
    await store.set(key, activity, 24 * hour);
    return points;
  }

  const repositories = await listRepositories(client);
  const limit = pLimit(4);
  const costs = await limit.map(repositories, (repository) =>
    poll(repository).catch((error: unknown) => {
      if (rateLimitWait(error) !== undefined) {
        limit.clearQueue();
        throw error;
      }
      log.warn({ owner: repository.owner, repo: repository.repo, ...problemOf(error) }, "Could not poll a repository.");
      return 1;
    }),
  );

  // Listing the repositories counts against a limit of its own, of the same size.
  const points = Math.max(
    costs.reduce((sum, cost) => sum + cost, 0),
    Math.ceil(repositories.length / 100),
  );
  // A low rate limit slows polling but never stops it, or a hold would go unseen.
  const pause = ((points * hour) / pointsPerHour) * ((await installations.isRateLimitLow(installation)) ? 4 : 1);
  const left = began + pause - Date.now();
  if (pause > pollPeriod && left > 0) await store.set(pauseKey, 1, left);
  return "done";
}

function jobsFor(installed: InstalledRepo, before: Activity | undefined, now: Activity): QueueJob[] {
  if (now.pulls.length === 0) return [];
  const everyPull = { kind: "repository", all: true, ...installed } as const;
  // Anything may have happened while nobody was polling.
  if (!before) return [{ subject: everyPull, reason: { priority: "sweep" } }];
  const known = new Set(before.pulls.map(({ digest }) => digest));
  const jobs = now.pulls
    .filter(({ digest }) => !known.has(digest))
    .map(({ number, head }): QueueJob => ({ subject: { kind: "pull", number, ...installed }, reason: { head } }));
  return before.policy && before.policy !== now.policy ? [...jobs, { subject: everyPull, reason: {} }] : jobs;
}
