import { ConvergeError } from "../core/errors.js";
import { canSignOff } from "../gate/rights.js";
import { releaseHolds } from "../ledger/ledger.js";
import { needsSignOff, noArguments, type Command } from "./command.js";

export const release: Command<undefined> = {
  usage: "",
  help: "Lift the hold.",
  rights: "write",
  who: "whoever set the hold, or sign-off rights",
  isRepeatable: true,
  parse: noArguments,
  apply(_, { input, post: { author } }) {
    const holders = input.ledger.holds.map(({ by }) => by);
    if (holders.length === 0) throw new ConvergeError("There is no hold to release.");
    const released = holders.filter((by) => by === author || canSignOff(input, author));
    if (released.length === 0) throw new ConvergeError(`Someone else set the hold. ${needsSignOff(input)}`);
    return releaseHolds(input.ledger, released);
  },
};
