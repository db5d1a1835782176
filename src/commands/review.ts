import { ConvergeError } from "../core/errors.js";
import { canSignOff } from "../gate/rights.js";
import { grantRound, requestReview } from "../ledger/ledger.js";
import { isOutOfRounds, panelRefusal, seatingFor } from "../panel/schedule.js";
import { noArguments, type Command } from "./command.js";

export const review: Command<undefined> = {
  usage: "",
  help: "Have the models review the change, even if it is low-risk.",
  rights: "write",
  isRepeatable: true,
  parse: noArguments,
  apply(_, { input, post, key, deps }) {
    const seating = seatingFor(input, deps.models);
    const isGrant = isOutOfRounds(input) && canSignOff(input, post.author);
    const ledger = isGrant ? grantRound(input.ledger, input.config.panel.maxRounds) : input.ledger;
    const refusal = panelRefusal({ ...input, ledger }, seating);
    if (refusal) throw new ConvergeError(refusal.why);
    return requestReview(ledger, seating.kind !== "advice", key);
  },
};
