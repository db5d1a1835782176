import { ConvergeError } from "../../core/errors.js";
import { repliedTo } from "../../core/marks.js";
import type { Reply } from "../../core/plan.js";
import { decidingGates } from "../../core/report.js";
import { allPosts } from "../../core/snapshot.js";
import { judge } from "../../gate/judge.js";
import { explain, isPassing } from "../../github/errors.js";
import type { Budget } from "../../models/types.js";
import { inline } from "../../report/text.js";
import { replyTo } from "../commands.js";
import { ordersIn, type Order } from "../orders.js";
import type { Look } from "../look.js";
import type { PullWorld } from "../world.js";
import type { Errand, ErrandResult } from "./errand.js";

type Waiting = Order & { tries: number };

/** The errands that are still to do. A bare `/converge` is one only while a finding or a check blocks. */
export function errandsOf(seen: Look): Waiting[] {
  const { snapshot, ledger } = seen;
  if (ledger.errands.length === 0) return [];
  const orders = allPosts(snapshot).flatMap(ordersIn);
  const answered = repliedTo(snapshot);
  const { report, panelMaySit } = judge(seen);
  const isFixable =
    report.verdict === "blocked" &&
    (report.findings.some(({ blocking }) => blocking) || decidingGates(report).some(({ id }) => id === "G3"));
  const isPremature = seen.commandsDue || panelMaySit;
  return ledger.errands.flatMap(({ key, tries }) => {
    const order = orders.find((each) => each.key === key);
    const isWanted =
      order && !order.post.edit && !answered.has(key) && (order.command.verb !== "run" || isFixable || isPremature);
    return isWanted ? { ...order, tries } : [];
  });
}

export async function runErrand(
  order: Waiting,
  seen: Look,
  budget: Budget,
  world: PullWorld,
): Promise<{ reply?: Reply } & Pick<ErrandResult, "learned">> {
  const refusal = (text: string) => ({ reply: replyTo(order, seen.snapshot, inline(text)) });
  if (order.tries >= 2) return refusal("That command was cut short twice. Give it again to retry.");
  const examination = await seen.examine();
  try {
    const { answer, learned } = await dispatch(order, { seen, report: judge(seen).report, examination, budget, world });
    return {
      reply: answer && { ...replyTo(order, seen.snapshot, ""), ...answer, body: examination.redact(answer.body) },
      learned,
    };
  } catch (error) {
    if (isPassing(error) || world.signal?.aborted) throw error;
    if (!(error instanceof ConvergeError)) world.warn(explain(error));
    return refusal(examination.redact(explain(error)));
  }
}

async function dispatch(order: Order, tools: Omit<Errand<never>, "order">): Promise<ErrandResult> {
  const { command } = order;
  switch (command.verb) {
    case "run":
    case "fix":
      return (await import("./fix.js")).fixErrand({ ...tools, order: { ...order, command } });
    case "select":
      return (await import("./select.js")).selectErrand({ ...tools, order: { ...order, command } });
    case "explain":
      return (await import("./explain.js")).explainErrand({ ...tools, order: { ...order, command } });
    default:
      return {};
  }
}
