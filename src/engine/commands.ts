import { commandsIn, type Command } from "../core/command.js";
import { audited, type Ledger } from "../core/ledger.js";
import { limits } from "../core/limits.js";
import type { Reply } from "../core/plan.js";
import { allComments, postKey, type Post, type Snapshot } from "../core/snapshot.js";
import type { PullCase } from "../gate/case.js";
import type { Models } from "../models/types.js";
import { helpText } from "../report/help.js";
import { inline } from "../report/text.js";
import { obey } from "./obey.js";

/** One command in one comment. */
export interface Order<C extends Command = Command> {
  key: string;
  post: Post;
  command: C;
}

export const ordersIn = (post: Post): Order[] =>
  commandsIn(post).map((command, index) => ({ key: `${postKey(post)}.${index}`, post, command }));

/** Answers where the command was given. */
export function replyTo({ key, post }: Order, snapshot: Snapshot, body: string): Reply {
  const thread = snapshot.threads.find(({ comments }) => comments.includes(post));
  return { key, body, thread: thread?.comments[0].id };
}

/** These only record a decision, so after a lost ledger they are taken again. */
const replayed: Command["verb"][] = ["hold", "release", "dismiss", "review"];

/** Takes every unhandled command, oldest first. Events get dropped, so the comments are the only queue. */
export function takeCommands(
  facts: Omit<PullCase, "panel">,
  models: Models,
): { ledger: Ledger; replies: Reply[]; statusOnly: boolean } {
  const { snapshot, now } = facts;
  const posts = allComments(snapshot).filter((post) => commandsIn(post).length > 0);
  const handled: Ledger["handled"] = {};
  const replies: Reply[] = [];
  const verbs: Command["verb"][] = [];
  let { ledger } = facts;

  function take(order: Order): boolean {
    const { post, command } = order;
    if (post.reacted && !replayed.includes(command.verb)) return true;
    verbs.push(command.verb);
    const result = obey({ ...facts, ledger }, order, models);
    const answer = typeof result === "string" ? inline(result) : command.verb === "help" ? helpText : undefined;
    if (answer && !post.reacted) replies.push(replyTo(order, snapshot, answer));
    if (typeof result === "string") return false;
    ledger =
      result === ledger
        ? ledger
        : audited(result, now, `${post.author}: ${command.verb === "run" ? "/converge" : command.verb}`);
    return true;
  }

  for (const post of posts) {
    const key = postKey(post);
    const orders = ordersIn(post);
    const excess = recentCount(posts, post) - limits.commandsPerHour;
    const known = facts.ledger.handled[key];
    if (known !== undefined) handled[key] = known;
    else if (excess <= 0 || orders.some(({ command }) => command.verb === "hold"))
      handled[key] = orders.map(take).every(Boolean);
    else if (excess === 1 && orders[0]) replies.push(replyTo(orders[0], snapshot, tooMany));
  }
  return {
    ledger: { ...ledger, handled },
    replies,
    statusOnly: verbs.length > 0 && verbs.every((verb) => verb === "status"),
  };
}

const tooMany = `That is more than ${limits.commandsPerHour} commands in an hour. Until the hour is up, only a hold is taken from you.`;

/** How many comments with commands its author wrote in the hour up to this one. */
function recentCount(posts: Post[], post: Post): number {
  const upTo = posts.slice(0, posts.indexOf(post) + 1);
  return upTo.filter(({ author, createdAt }) => author === post.author && createdAt > post.createdAt - 3_600_000)
    .length;
}
