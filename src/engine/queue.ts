import type { Write } from "../core/plan.js";
import { verdictOf, type Gate } from "../core/report.js";
import { readStatusLink } from "../core/status-link.js";
import { sameName } from "../gate/counting.js";
import { checks } from "../gate/g3-checks.js";
import { judge } from "../gate/judge.js";
import { gateStatus, readChecks, statusesOf } from "../github/checks.js";
import { queryCommit } from "../github/pull-query.js";
import { listOpenPulls, type OpenPull } from "../github/pulls.js";
import { readGlance } from "../github/snapshot.js";
import { statusFor } from "../report/status.js";
import { lookAtOther, type Look } from "./look.js";
import { statusWrite } from "./plan.js";
import type { Reads } from "./reads.js";
import type { PullWorld } from "./world.js";

export interface QueuePlan {
  writes: Write[];
  lookAgainAt?: number;
}

/** The queue itself sees to G1 and G2. */
const gatesOf = (seen: Look) => judge(seen).report.gates.filter(({ id }) => id !== "G1" && id !== "G2");

const passes = (gates: Gate[]) => verdictOf(gates) === "pass";

/** G3 on the queue's commit. A check that only the config requires need not run there. */
async function readQueueCommit(seen: Look, sha: string, { github }: PullWorld) {
  const { snapshot, config, ledger } = seen;
  const commit = await queryCommit(github, snapshot.number, sha);
  const found = await readChecks(github, commit);
  const required = config.checks.required.filter((name) => found.some((check) => sameName(check.name, name)));
  const ruling = checks({
    ...seen,
    snapshot: { ...snapshot, head: sha, headMessage: "", checks: found },
    config: { ...config, checks: { ...config.checks, required } },
    ledger: { ...ledger, heads: [{ sha, patch: "", base: "", at: Date.parse(commit.committedDate), hadCi: false }] },
  });
  const ci: Gate = { ...ruling, id: "G3", reason: `In the merge queue: ${ruling.reason}` };
  return { ci, shown: gateStatus(statusesOf(commit)) };
}

/**
 * A merge-queue commit holds its pull request and all those ahead of it, so it is green only while each of them passes,
 * and its own CI too. A change in this pull request's verdict therefore reaches the commits behind it.
 */
export async function planQueue(
  own: Look,
  sha: string | undefined,
  world: PullWorld,
  reads: Reads,
): Promise<QueuePlan> {
  if (!sha || !own.snapshot.open) return { writes: [] };
  const { number, intent, url } = own.snapshot;
  const queue = (await listOpenPulls(world.github))
    .filter(({ queued, baseBranch }) => queued && baseBranch === intent.baseBranch)
    .sort((a, b) => (a.queued?.position ?? 0) - (b.queued?.position ?? 0));
  const place = queue.findIndex((pull) => pull.number === number);

  const loaded = new Map([[number, Promise.resolve(own)]]);
  function load(other: number): Promise<Look> {
    const seen = loaded.get(other) ?? readGlance(world.github, other).then((pull) => lookAtOther(pull, world, reads));
    loaded.set(other, seen);
    return seen;
  }

  async function planFor(seen: Look, commit: string, ahead: OpenPull[]): Promise<QueuePlan> {
    const { ci, shown } = await readQueueCommit(seen, commit, world);
    const gates = [...gatesOf(seen), ci];
    const others = passes(gates) ? await Promise.all(ahead.map((pull) => load(pull.number))) : [];
    const cause = others.find((other) => other.snapshot.open && !passes(gatesOf(other)));
    const deciding = cause ? gatesOf(cause) : gates;
    const report = { gates: deciding, verdict: verdictOf(deciding) };
    const status = statusFor(report, (cause ?? seen).snapshot.url, cause?.snapshot.number);
    return { writes: statusWrite(commit, status, shown), lookAgainAt: ci.lookAgainAt };
  }

  const isPassing = passes(gatesOf(own));
  const behind = queue.flatMap(({ number: other, queued }, index) => {
    const mayChange = isPassing ? readStatusLink(queued?.status?.url).url === url : queued?.status?.state === "success";
    if (place < 0 || index <= place || !queued?.sha || !mayChange) return [];
    const commit = queued.sha;
    return load(other).then((seen) => planFor(seen, commit, queue.slice(0, index)));
  });
  const plans = await Promise.all([planFor(own, sha, queue.slice(0, Math.max(0, place))), ...behind]);
  return { writes: plans.flatMap(({ writes }) => writes), lookAgainAt: plans[0].lookAgainAt };
}
