import { fail, needsHuman, type GateResult } from "../core/report.js";
import type { Ledger } from "../ledger/ledger.js";
import { describeFindings, fixFor } from "../report/finding.js";
import { listSome } from "../text/words.js";
import { openFindings } from "./findings.js";
import type { GateInput } from "./input.js";
import { passIfSignedOff, signedOffBy } from "./rights.js";

/** Commands that outlast the job would otherwise be started again for ever. */
export const commandsGaveUp = ({ current }: Ledger): boolean => !current.commands && (current.commandTries ?? 0) >= 2;

export function oracles(input: GateInput): GateResult {
  const { scanner, moreBlocking } = input.diffSummary;
  const cutShort = commandsGaveUp(input.ledger) ? ["the project's commands were cut short twice"] : [];
  const unscanned = [...cutShort, ...input.diffSummary.unscanned];
  const open = openFindings(input).filter(({ source }) => source !== "panel");
  const blocking = open.filter((finding) => finding.blocking);
  if (blocking.length > 0) return fail(describeFindings(blocking, moreBlocking), fixFor(blocking, moreBlocking));
  if (input.commandsDue) return { state: "pending", reason: "Running the project's commands." };
  const doubtful = open.filter((finding) => finding.needsSignOff);
  if (doubtful.length > 0 && !signedOffBy(input)) return needsHuman(describeFindings(doubtful), "sign-off");
  if (unscanned.length === 0)
    return { state: "pass", reason: `No secret (scanned with ${scanner}), blocking lint error or conflict marker.` };

  const reason = `Not scanned: ${listSome(unscanned, 2).replace(/\.$/, "")}.`;
  return passIfSignedOff(input, reason) ?? needsHuman(reason, "sign-off");
}
