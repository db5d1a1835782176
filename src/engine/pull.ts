import type { Config } from "../config/schema.js";
import type { Plan, Write } from "../core/plan.js";
import type { Report } from "../core/report.js";
import { summariesOf } from "../core/marks.js";
import type { Snapshot } from "../core/snapshot.js";
import { judge } from "../gate/judge.js";
import { apply } from "../github/apply.js";
import { persist } from "../github/errors.js";
import { isRunning } from "../github/runs.js";
import { readGlance, type Glance } from "../github/snapshot.js";
import { readsOf } from "./reads.js";
import { reportFailure } from "./failure.js";
import { look, type Look, type Memory } from "./look.js";
import { ownSummary, recall } from "./memory.js";
import { isGreen, planFor } from "./plan.js";
import { planQueue } from "./queue.js";
import { rivalsOf } from "./siblings.js";
import { nextWork } from "./work.js";
import type { PullWorld } from "./world.js";

/** A pull request to look at, with what the event said about it. */
export interface Target {
  number: number;
  /** Only used to report a failure that came before the head could be read. */
  head?: string;
  /** A merge-queue commit that awaits the verdict. */
  queued?: string;
}

export type Outcome =
  | { kind: "judged"; report: Report; snapshot: Snapshot; config: Config; plan: Plan; lookAgainAt?: number }
  /** `siblings` shared its head, so their status may be wrong now. */
  | { kind: "closed"; siblings: number[] }
  | { kind: "yielded"; to: string }
  /** Another workflow run is in the middle of slow work on it. */
  | { kind: "busy" };

/** Bounds one run. Whatever is left over is due at the next look. */
const mostSteps = 8;
const mostChecks = 3;
const slow = 3000;

/** The whole flow for one pull request: look, do the slow work that is due, look again, publish. */
export async function gatePull(target: Target, world: PullWorld): Promise<Outcome> {
  const { github, patience } = world;
  const reads = readsOf(world);
  let glance: Glance | undefined;

  async function firstLook(): Promise<Look | Outcome> {
    glance = await readGlance(github, target.number);
    const aside = await leaveAlone(glance, world);
    if (aside) return aside;
    const memory = firstMemory(glance, world);
    return (await isBusy(memory, world)) ? { kind: "busy" } : look(glance, memory, world, reads);
  }

  async function lookAgain(memory: Memory): Promise<Look> {
    glance = await readGlance(github, target.number);
    return look(glance, memory, world, reads);
  }

  /** Makes those of the writes that are due which `isDue` lets through. After a failure it reads again first. */
  const write = (first: Look, isDue: (write: Write, plan: Plan) => boolean = () => true) =>
    persist(patience, async (earlier) => {
      const seen = earlier === 0 ? first : await lookAgain(first);
      const { snapshot, config } = seen;
      const judgement = judge(seen);
      const [rivals, queue] = await Promise.all([
        rivalsOf(snapshot, world, reads),
        planQueue(seen, target.queued ?? snapshot.queued?.sha, world, reads),
      ]);
      const plan = planFor(seen, judgement, { rivals, queue: queue.writes, pushesStartCi: world.pushesStartCi });
      const due = plan.filter((each) => isDue(each, plan));
      if (!world.dryRun) await apply(github, target.number, due, world.warn);
      const lookAgainAt = Math.min(judgement.lookAgainAt ?? Infinity, queue.lookAgainAt ?? Infinity);
      return {
        kind: "judged",
        ...judgement,
        lookAgainAt: lookAgainAt < Infinity ? lookAgainAt : undefined,
        snapshot,
        config,
        plan,
      } as const;
    });

  /**
   * GitHub has no conditional write. Where another run may write the same status, or this run's review opens a thread
   * that the branch wants resolved, green waits for a second read. Every write is then checked by a further one.
   */
  async function publish(seen: Look): Promise<Outcome> {
    const { siblings, queued, rules } = seen.snapshot;
    const isShared = world.mayOverlap || siblings.length > 0 || !!(queued ?? target.queued);
    const needsCheck = (plan: Plan) =>
      !world.dryRun && plan.some(({ kind }) => isShared || (rules.conversations && kind === "review"));
    const first = await write(seen, (each, plan) => !needsCheck(plan) || !isGreen(each) || plan.every(isGreen));
    let last: Outcome = first;
    for (let checks = 0; checks < mostChecks && last.kind === "judged"; checks++) {
      if (checks === 0 ? !needsCheck(last.plan) : !last.plan.some(({ kind }) => kind === "status")) break;
      const again = await persist(patience, firstLook);
      last = "kind" in again ? again : await write(again);
    }
    return last;
  }

  try {
    const began = world.now();
    let start = await persist(patience, firstLook);
    // A hold, or another run, may have come in while the diff was fetched and scanned.
    if (!("kind" in start) && world.now() - began > slow) start = await persist(patience, firstLook);
    if ("kind" in start) return start;

    let seen = start;
    for (let step = 0; step < mostSteps && !target.queued && !start.statusOnly; step++) {
      const work = await persist(patience, () => nextWork(seen, world));
      if (!work) break;
      // Nothing is green yet that the work could still change.
      const save = async (state: Look) => void (await write(state, (each) => !isGreen(each)));
      if (work.reserved) await save(work.reserved);
      const memory = await work.run(async (larger) => save(await lookAgain(larger)));
      seen = await persist(patience, () => lookAgain(memory));
    }
    return await publish(seen);
  } catch (error) {
    if (!world.dryRun) await reportFailure(error, target, glance, world);
    throw error;
  }
}

/** A dry run shows what the bot that keeps the summary would do. */
function firstMemory(glance: Glance, { dryRun }: PullWorld): Memory {
  const summary = ownSummary(glance) ?? (dryRun ? summariesOf(glance)[0] : undefined);
  return { ledger: recall(glance, summary), replies: [] };
}

async function leaveAlone(glance: Glance, world: PullWorld): Promise<Outcome | undefined> {
  if (world.dryRun) return undefined;
  if (!glance.open) return { kind: "closed", siblings: glance.siblings };
  const keeper = summariesOf(glance).find((post) => !post.mine && world.yieldsTo?.(post.author));
  if (!keeper) return undefined;
  const own = ownSummary(glance);
  if (own) await apply(world.github, glance.number, [{ kind: "delete-comment", id: own.id }], world.warn);
  return { kind: "yielded", to: keeper.author };
}

/** A workflow's concurrency group cannot name the pull request for every trigger, so two runs can meet. */
async function isBusy({ ledger: { reservedBy } }: Memory, { github, ownJob }: PullWorld): Promise<boolean> {
  return !!ownJob && !!reservedBy && reservedBy !== ownJob.runId && isRunning(github, reservedBy);
}
