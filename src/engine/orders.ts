import { commandsIn, type Command } from "../core/command.js";
import type { Ledger } from "../core/ledger.js";
import { postKey, type Post } from "../core/snapshot.js";

/** One command in one comment. */
export interface Order<C extends Command = Command> {
  key: string;
  post: Post;
  command: C;
}

export const ordersIn = (post: Post): Order[] =>
  commandsIn(post).map((command, index) => ({ key: `${postKey(post)}.${index}`, post, command }));

const isHold = ({ command }: Order) => command.verb === "hold";

/** A second key in the ledger's `handled`, by which an edit can still add a hold, or be refused, but only once. */
export function editKey(post: Post): string | undefined {
  if (ordersIn(post).some(isHold)) return `${postKey(post)}/hold`;
  return post.edit && `${postKey(post)}/edited`;
}

/** The commands in a comment that have not been taken. */
export function newOrdersIn(post: Post, { handled }: Ledger): Order[] {
  const orders = ordersIn(post);
  const wasAccepted = handled[postKey(post)];
  if (wasAccepted === undefined) return orders;
  if (!post.edit || (editKey(post) ?? "") in handled) return [];
  return wasAccepted ? orders.filter(isHold) : orders;
}
