import { ConvergeError } from "../core/errors.js";
import { addSignOff } from "../ledger/ledger.js";
import { ownSummary } from "../ledger/load.js";
import { reasonIn, type Command } from "./command.js";

/** The most time between deciding what the summary says and GitHub showing it. */
const writeDelay = 60_000;

export const approve: Command<{ reason: string }> = {
  usage: "<reason>",
  help: "Sign off the change as the summary shows it.",
  rights: "sign-off",
  parse(words) {
    if (words.length === 0) throw new ConvergeError("Give a reason: `/converge approve <reason>`.");
    return { reason: reasonIn(words) };
  },
  /** Signs off what the person could see, which a push may have overtaken. */
  apply({ reason }, { input: { ledger, snapshot, diffSummary }, post: { author: by, createdAt } }) {
    const summary = ownSummary(snapshot);
    const isLatest = summary && createdAt >= (summary.edit?.at ?? summary.createdAt);
    const shown = isLatest ? ledger.heads.at(-1) : ledger.heads.findLast(({ at }) => at + writeDelay <= createdAt);
    if (!shown || shown.patchHash !== diffSummary.patchHash || shown.base !== snapshot.intent.baseBranch) {
      throw new ConvergeError(
        "The summary did not show this version of the change when you wrote that. Look it over, then approve again.",
      );
    }
    return addSignOff(ledger, { by, reason, patchHash: shown.patchHash, base: shown.base, at: createdAt });
  },
};
