import type { Config } from "../config/schema.js";
import type { Plan } from "../core/plan.js";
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
import { planFor } from "./plan.js";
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

  /** A write that fails may still have happened, so each retry reads first. */
  const publish = (first: Look) =>
    persist(patience, async (earlier) => {
      const seen = earlier === 0 ? first : await lookAgain(first);
      const judgement = judge(seen);
      const plan = planFor(seen, judgement, await rivalsOf(seen.snapshot, world, reads), target.queued);
      if (!world.dryRun) await apply(github, target.number, plan, world.warn);
      return { kind: "judged", ...judgement, snapshot: seen.snapshot, config: seen.config, plan } as const;
    });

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
      await publish(work.reserved);
      const memory = await work.run();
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
