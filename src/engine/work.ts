import { audited, tokensLeft, type Ledger } from "../core/ledger.js";
import { estimateTokens, leastTokens } from "../core/tokens.js";
import { allPosts } from "../core/snapshot.js";
import { addUsage, tokensOf } from "../core/usage.js";
import { isThreadOf, openFindings } from "../gate/findings.js";
import { unresolvedThreads } from "../gate/g2-clean.js";
import { findingOf, isUntouched } from "../core/marks.js";
import { apply } from "../github/apply.js";
import { explain, persist } from "../github/errors.js";
import { readPermissions } from "../github/permissions.js";
import { judge } from "../gate/judge.js";
import { readGlance } from "../github/snapshot.js";
import type { Budget } from "../models/types.js";
import { runCommandOracles } from "./branch.js";
import { openBudget } from "./budget.js";
import { errandsOf, runErrand } from "./errands/index.js";
import type { Look, Memory } from "./look.js";
import { newOrdersIn } from "./orders.js";
import { sitPanel, tokensForRound } from "./panel.js";
import type { PullWorld } from "./world.js";

/** A slow step. `reserved` is published before `run` starts, so that a crash cannot spend without bound. */
export interface Work {
  reserved?: Look;
  /** `save` publishes a larger reservation. */
  run(save: (memory: Memory) => Promise<void>): Promise<Memory>;
}

const tokensForErrand = { first: 10_000, most: 400_000 };

export async function nextWork(seen: Look, world: PullWorld): Promise<Work | undefined> {
  if (!seen.snapshot.open && !world.dryRun) return undefined;
  if (seen.commandsDue) return commandWork(seen, world);
  if (judge(seen).panelMaySit) return panelWork(seen, world);
  return world.dryRun ? undefined : ((await errandWork(seen, world)) ?? resolveWork(seen, world));
}

/** Resolving needs `contents: write`, which a token may lack, so each thread gets one try for each head. */
function resolveWork(seen: Look, { github, patience, warn }: PullWorld): Work | undefined {
  const { ledger, replies, snapshot } = seen;
  const tried = ledger.current.triedToResolve ?? [];
  const open = openFindings(seen);
  const ids = unresolvedThreads(seen)
    .filter(({ comments: [first] }) => first.mine && isUntouched(first))
    .filter((thread) => findingOf(thread) && !open.some((finding) => isThreadOf(thread, finding)))
    .flatMap(({ nodeId }) => (tried.includes(nodeId) ? [] : nodeId));
  if (ids.length === 0) return undefined;
  const plan = ids.map((nodeId) => ({ kind: "resolve-thread", nodeId }) as const);
  return {
    async run() {
      await persist(patience, () => apply(github, snapshot.number, plan, warn));
      return { replies, ledger: { ...ledger, current: { ...ledger.current, triedToResolve: [...tried, ...ids] } } };
    },
  };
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
  const withRound = (base: Ledger, done: boolean, leftOpen?: boolean): Ledger => ({
    ...base,
    request: undefined,
    rounds: [...ledger.rounds, { code: assessment.code ?? "", done, leftOpen }],
  });
  return paidWork(seen, world, tokensForRound(seen, examination), withRound(ledger, false), async (budget) => {
    const panel = await sitPanel(seen, examination, world, { budget, interrupted: () => isOvertaken(seen, world) });
    const note = `panel round ${ledger.rounds.length + 1} on ${seen.snapshot.head.slice(0, 7)}`;
    const after = { ...ledger, panel };
    const leftOpen = openFindings({ ...seen, ledger: after }).some(({ source }) => source === "panel");
    return { replies, ledger: audited(withRound(after, true, leftOpen), now, note) };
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

/**
 * Sets tokens aside in `started`, and books what was really used in the ledger that `spend` gives. A crash leaves a
 * reservation spent, so it starts at what the first calls send, and grows before a call would pass it.
 */
async function paidWork(
  seen: Look,
  world: PullWorld,
  wanted: { first: number; most: number },
  started: Ledger,
  spend: (budget: Budget) => Promise<Memory>,
): Promise<Work> {
  const { config, ledger, replies } = seen;
  const { tokenBudget } = config.panel;
  const tokens = Math.max(0, Math.min(wanted.most, tokensLeft(ledger, tokenBudget)));
  // Each growth costs a write, so a large budget starts with room for a round's usual follow-up calls.
  const first = Math.min(tokens, Math.max(wanted.first, tokenBudget / 50));
  const examination = await seen.examine();
  const reserving = (some: number): Ledger => ({
    ...started,
    reserved: ledger.reserved + Math.ceil(some),
    reservedBy: world.ownJob?.runId,
  });
  return {
    reserved: { ...seen, ledger: reserving(first) },
    async run(save) {
      const granted = (await world.dailyCap?.reserve(tokens)) ?? tokens;
      const budget = openBudget({ config, examination }, world, granted);
      const grow = (some: number) =>
        save({ replies, ledger: reserving(Math.min(tokens, some)) }).catch((error: unknown) =>
          world.warn(explain(error)),
        );
      // Other runs can use up the day's tokens while this one waits for its share.
      const isStarved = granted < Math.min(tokens, leastTokens) && !started.errands.some(({ tries }) => tries > 0);
      const work = isStarved ? Promise.resolve({ replies, ledger }) : spend(withinReservation(budget, first, grow));
      const memory = await work.finally(() => world.dailyCap?.settle(granted, tokensOf(budget.usage())));
      // Calls that a shutdown cut off are no attempt at all. The reservation stands, as after a crash.
      world.signal?.throwIfAborted();
      return {
        ...memory,
        ledger: { ...memory.ledger, reservedBy: undefined, spend: addUsage(ledger.spend, budget.usage()) },
      };
    },
  };
}

function withinReservation(budget: Budget, first: number, grow: (tokens: number) => Promise<void>): Budget {
  let [reserved, underWay, growing] = [first, 0, Promise.resolve()];
  return {
    ...budget,
    async ask(model, question) {
      const input = estimateTokens(question.system + question.context + question.task);
      underWay += input;
      const needed = tokensOf(budget.usage()) + underWay;
      if (needed > reserved) {
        const next = (reserved = 2 * needed);
        growing = growing.then(() => grow(next));
      }
      await growing;
      return budget.ask(model, question).finally(() => (underWay -= input));
    },
  };
}

/** A new push or a writer's hold makes further spending on this head pointless. */
async function isOvertaken({ snapshot, ledger }: Look, { github }: PullWorld): Promise<boolean> {
  try {
    const glance = await readGlance(github, snapshot.number);
    if (!glance.open || glance.head !== snapshot.head) return true;
    const orders = allPosts(glance).flatMap((post) => newOrdersIn(post, ledger));
    const holders = orders.filter(({ command }) => command.verb === "hold").map(({ post }) => post.author);
    return [...(await readPermissions(github, holders)).values()].some((permission) => permission !== "none");
  } catch {
    return false;
  }
}
