import { addHold } from "../ledger/ledger.js";
import { reasonIn, type Command } from "./command.js";

export const hold: Command<{ reason: string }> = {
  usage: "[reason]",
  help: "Keep it from merging.",
  rights: "write",
  isRepeatable: true,
  parse: (words) => ({ reason: reasonIn(words) }),
  apply: ({ reason }, { input, post }) => addHold(input.ledger, { by: post.author, reason, at: post.createdAt }),
};
