import { commandsIn, type Command } from "../core/command.js";
import { audited, type Ledger } from "../core/ledger.js";
import { limits } from "../core/limits.js";
import type { Reply } from "../core/plan.js";
import { allPosts, postKey, type Post, type Snapshot } from "../core/snapshot.js";
import type { PullCase } from "../gate/case.js";
import { canWrite } from "../gate/rights.js";
import { helpText } from "../report/help.js";
import { inline } from "../report/text.js";
import { obey } from "./obey.js";
import { editKey, newOrdersIn, type Order } from "./orders.js";
import type { PullWorld } from "./world.js";

/** Answers where the command was given. */
export function replyTo({ key, post }: Omit<Order, "command">, snapshot: Snapshot, body: string): Reply {
  const thread = snapshot.threads.find(({ comments }) => comments.includes(post));
  return { key, body, thread: thread?.comments[0].id };
}

/** These only record a decision, so after a lost ledger they are taken again. */
const replayed: Command["verb"][] = ["hold", "release", "dismiss", "review"];

/** Takes every unhandled command, oldest first. Events get dropped, so the comments are the only queue. */
export function takeCommands(
  facts: Omit<PullCase, "panel">,
  world: PullWorld,
): { ledger: Ledger; replies: Reply[]; statusOnly: boolean } {
  const { snapshot, now } = facts;
  const posts = allPosts(snapshot).filter((post) => commandsIn(post).length > 0);
  const handled: Ledger["handled"] = {};
  const replies: Reply[] = [];
  const verbs: Command["verb"][] = [];
  let { ledger } = facts;

  /** Gives the refusal, if there is one. */
  function take(order: Order): string | undefined {
    const { verb } = order.command;
    verbs.push(verb);
    const result = obey({ ...facts, ledger }, order, world);
    if (typeof result === "string") return inline(result);
    if (result !== ledger)
      ledger = audited(result, now, `${order.post.author}: ${verb === "run" ? "/converge" : verb}`);
    return undefined;
  }

  // After a lost ledger, the status says who held it, even where the comment is gone.
  const isLost = !ledger.heads.some(({ sha }) => sha);
  const recovered = isLost ? ledger.holds : [];

  for (const post of posts) {
    const [key, secondKey] = [postKey(post), editKey(post)];
    const isReplay = post.reacted && isLost;
    const fresh = newOrdersIn(post, facts.ledger);
    const orders = fresh.filter(({ command }) => !isReplay || replayed.includes(command.verb));
    const has = (verb: Command["verb"]) => orders.some(({ command }) => command.verb === verb);
    const known = facts.ledger.handled[key];
    const answer = (texts: string[]) => {
      const order = { key: known === undefined ? key : (secondKey ?? key), post };
      if (texts.length > 0 && !isReplay) replies.push(replyTo(order, snapshot, [...new Set(texts)].join("\n\n")));
    };

    const excess = recentCount(posts, post) - limits.commandsPerHour;
    if (known !== undefined) handled[key] = known;
    if (fresh.length > 0 && (excess <= 0 || (has("hold") && canWrite(facts, post.author)))) {
      const refusals = orders.flatMap((order) => take(order) ?? []);
      handled[key] = refusals.length === 0;
      answer(has("help") ? [...refusals, helpText] : refusals);
    } else if (fresh.length > 0 && excess === 1) {
      answer([tooMany]);
    }
    if (secondKey && key in handled) handled[secondKey] = true;
    if (isLost && post.createdAt < (snapshot.lastStatus?.at ?? 0) && (isReplay || post.kind === "review")) {
      const lifted = recovered.filter(({ by }) => !ledger.holds.some((hold) => hold.by === by));
      ledger = { ...ledger, holds: [...ledger.holds, ...lifted] };
    }
  }
  const statusOnly = verbs.length > 0 && verbs.every((verb) => verb === "status");
  return { ledger: { ...ledger, handled }, replies, statusOnly };
}

const tooMany = `That is more than ${limits.commandsPerHour} commands in an hour. Until the hour is up, only a writer's hold is taken.`;

/** How many comments with commands its author wrote in the hour up to this one. */
function recentCount(posts: Post[], post: Post): number {
  const upTo = posts.slice(0, posts.indexOf(post) + 1);
  return upTo.filter(({ author, createdAt }) => author === post.author && createdAt > post.createdAt - 3_600_000)
    .length;
}
