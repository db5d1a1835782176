import { audited, tokensLeft, type Ledger } from "../core/ledger.js";
import { commandsIn } from "../core/command.js";
import { allPosts, postKey } from "../core/snapshot.js";
import { addUsage, tokensOf } from "../core/usage.js";
import { judge } from "../gate/judge.js";
import { readGlance } from "../github/snapshot.js";
import type { Budget } from "../models/types.js";
import { runCommandOracles } from "./branch.js";
import { openBudget } from "./budget.js";
import { errandsOf, runErrand } from "./errands/index.js";
import type { Look, Memory } from "./look.js";
import { sitPanel, tokensForRound } from "./panel.js";
import type { PullWorld } from "./world.js";

/** A slow step. `reserved` is published before `run` starts, so that a crash cannot spend without bound. */
export interface Work {
  reserved: Look;
  run(): Promise<Memory>;
}

const tokensForErrand = 400_000;

export async function nextWork(seen: Look, world: PullWorld): Promise<Work | undefined> {
  if (!seen.snapshot.open && !world.dryRun) return undefined;
  if (seen.commandsDue) return commandWork(seen, world);
  if (judge(seen).panelMaySit) return panelWork(seen, world);
  return world.dryRun ? undefined : errandWork(seen, world);
}

function commandWork(seen: Look, world: PullWorld): Work {
  const { ledger, config, snapshot, replies } = seen;
  const started = { ...ledger.current, commandTries: (ledger.current.commandTries ?? 0) + 1 };
  return {
    reserved: { ...seen, ledger: { ...ledger, current: started, reservedBy: world.ownJob?.runId } },
    async run() {
      const [examination, sandbox] = await Promise.all([seen.examine(), world.checkOut?.(snapshot.head)]);
      const commands = sandbox && (await runCommandOracles({ config, examination }, sandbox, world));
      return { replies, ledger: { ...ledger, current: { ...started, commands }, reservedBy: undefined } };
    },
  };
}

async function panelWork(seen: Look, world: PullWorld): Promise<Work> {
  const { ledger, assessment, replies, now } = seen;
  const examination = await seen.examine();
  const withRound = (base: Ledger, done: boolean): Ledger => ({
    ...base,
    request: undefined,
    rounds: [...ledger.rounds, { code: assessment.code ?? "", done }],
  });
  return paidWork(seen, world, tokensForRound(seen, examination), withRound(ledger, false), async (budget) => {
    const panel = await sitPanel(seen, examination, world, { budget, interrupted: () => isOvertaken(seen, world) });
    const note = `panel round ${ledger.rounds.length + 1} on ${seen.snapshot.head.slice(0, 7)}`;
    return { replies, ledger: audited(withRound({ ...ledger, panel }, true), now, note) };
  });
}

async function errandWork(seen: Look, world: PullWorld): Promise<Work | undefined> {
  const [errand, ...later] = errandsOf(seen);
  if (!errand) return undefined;
  const { ledger, replies } = seen;
  const rest = later.map(({ key, tries }) => ({ key, tries }));
  const started = { ...ledger, errands: [{ key: errand.key, tries: errand.tries + 1 }, ...rest] };
  return paidWork(seen, world, tokensForErrand, started, async (budget) => {
    const { reply, learned } = await runErrand(errand, seen, budget, world);
    return { replies: reply ? [...replies, reply] : replies, ledger: { ...ledger, ...learned, errands: rest } };
  });
}

/** Sets tokens aside in `started`, and books what was really used in the ledger that `spend` gives. */
async function paidWork(
  seen: Look,
  world: PullWorld,
  wanted: number,
  started: Ledger,
  spend: (budget: Budget) => Promise<Memory>,
): Promise<Work> {
  const { config, ledger } = seen;
  const tokens = Math.max(0, Math.min(wanted, tokensLeft(ledger, config.panel.tokenBudget)));
  const examination = await seen.examine();
  return {
    reserved: { ...seen, ledger: { ...started, reserved: ledger.reserved + tokens, reservedBy: world.ownJob?.runId } },
    async run() {
      const granted = (await world.dailyCap?.reserve(tokens)) ?? tokens;
      const budget = openBudget({ config, examination }, world, granted);
      const memory = await spend(budget).finally(() => world.dailyCap?.settle(granted, tokensOf(budget.usage())));
      // Calls that a shutdown cut off are no attempt at all. The reservation stands, as after a crash.
      world.signal?.throwIfAborted();
      return {
        ...memory,
        ledger: { ...memory.ledger, reservedBy: undefined, spend: addUsage(ledger.spend, budget.usage()) },
      };
    },
  };
}

/** A new push or a hold makes further spending on this head pointless. */
async function isOvertaken({ snapshot, ledger }: Look, { github }: PullWorld): Promise<boolean> {
  const glance = await readGlance(github, snapshot.number).catch(() => undefined);
  if (!glance) return false;
  const commands = allPosts(glance).flatMap((post) => (postKey(post) in ledger.handled ? [] : commandsIn(post)));
  return !glance.open || glance.head !== snapshot.head || commands.some(({ verb }) => verb === "hold");
}
