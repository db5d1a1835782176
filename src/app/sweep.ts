import type { PullDeps } from "../engine/deps.js";
import { targetsOf } from "../engine/events/targets.js";
import type { GitHubClient } from "../github/client.js";
import { listRepositories } from "../github/installations.js";
import { repoOf, type JobReason, type JobSubject } from "./jobs.js";
import type { RunServices } from "./services.js";

export const sweepPeriod = 5 * 60_000;
/** Between repositories, so that a sweep neither crowds out webhooks nor trips a secondary rate limit. */
const spacing = 250;

export async function sweepInstallation(
  { installation, all = false }: JobSubject & { kind: "installation" },
  client: GitHubClient,
  { queue, installations }: RunServices,
): Promise<string> {
  if (!all && (await installations.isRateLimitLow(installation))) return "skipped";
  const live = (await listRepositories(client)).filter(({ mayHavePulls }) => mayHavePulls);
  const gap = Math.min(spacing, sweepPeriod / 2 / live.length);
  for (const [index, { owner, repo }] of live.entries()) {
    const job = { subject: { kind: "repository", all, installation, owner, repo }, reason: {} } as const;
    await (index === 0 ? queue.add(job) : queue.addAt(job, Date.now() + index * gap));
  }
  return "done";
}

export async function sweepRepository(
  subject: JobSubject & { kind: "repository" },
  asked: JobReason["priority"],
  deps: PullDeps,
  { queue, installations }: RunServices,
): Promise<string> {
  if (!subject.all && (await installations.isRateLimitLow(subject.installation))) return "skipped";
  const priority = asked ?? (subject.all ? "backlog" : "sweep");
  for (const { number, head } of await targetsOf({ kind: "sweep", all: subject.all }, deps)) {
    await queue.add({ subject: { kind: "pull", number, ...repoOf(subject) }, reason: { head, priority } });
  }
  return "done";
}
