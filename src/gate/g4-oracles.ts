import type { Ledger } from "../core/ledger.js";
import type { Ruling } from "../core/report.js";
import { cureFor, describeFindings } from "../report/finding.js";
import { code, listSome } from "../report/text.js";
import type { Case } from "./case.js";
import { openFindings } from "./findings.js";
import { signedOffBy } from "./rights.js";

/** Commands that outlast the job would otherwise be started again for ever. */
export const commandsGaveUp = ({ current }: Ledger): boolean => !current.commands && (current.commandTries ?? 0) >= 2;

export function oracles(facts: Case): Ruling {
  const { scanner, moreBlocking } = facts.assessment;
  const cutShort = commandsGaveUp(facts.ledger) ? ["the project's commands were cut short twice"] : [];
  const unscanned = [...cutShort, ...facts.assessment.unscanned];
  const blocking = openFindings(facts).filter((finding) => finding.blocking && finding.source !== "panel");
  if (blocking.length > 0)
    return { state: "fail", reason: describeFindings(blocking, moreBlocking), cure: cureFor(blocking, moreBlocking) };
  if (facts.commandsDue) return { state: "pending", reason: "Running the project's commands." };
  const doubtful = openFindings(facts).filter((finding) => finding.needsSignOff);
  if (doubtful.length > 0 && !signedOffBy(facts)) {
    return { state: "needs-human", reason: describeFindings(doubtful), remedy: "sign-off" };
  }
  if (unscanned.length === 0) return { state: "pass", reason: `No secret (${scanner}), lint error or leftover.` };

  const signer = signedOffBy(facts);
  return signer
    ? { state: "pass", reason: `${code(signer)} signed off what was not scanned.` }
    : {
        state: "needs-human",
        reason: `Not scanned: ${listSome(unscanned, 2).replace(/\.$/, "")}.`,
        remedy: "sign-off",
      };
}
