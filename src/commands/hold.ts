import { addHold } from "../ledger/ledger.js";
import { reasonIn, type Command } from "./command.js";

export const hold: Command<{ reason: string }> = {
  usage: "[reason]",
  help: "Put the pull request on hold, so that it cannot pass.",
  rights: "write",
  isRepeatable: true,
  parse: (words) => ({ reason: reasonIn(words) }),
  apply: ({ reason }, { input, post }) => addHold(input.ledger, { by: post.author, reason, at: post.createdAt }),
};
