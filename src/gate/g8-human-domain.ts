import type { Ruling } from "../core/report.js";
import { code, listSome } from "../report/text.js";
import type { Case } from "./case.js";
import { signedOffBy } from "./rights.js";

export function humanDomain(facts: Case): Ruling {
  const [hold] = facts.ledger.holds;
  if (hold) {
    return {
      state: "needs-human",
      reason: `On hold by ${code(hold.by)}${hold.reason ? `: ${hold.reason}` : "."}`,
      remedy: "release",
    };
  }
  const { humanDomain: touched, overLimit } = facts.assessment;
  if (touched.length === 0 && !overLimit)
    return { state: "pass", reason: "No hold, and nothing that needs a sign-off." };

  const signer = signedOffBy(facts);
  if (signer) return { state: "pass", reason: `${code(signer)} signed off.` };
  const paths = listSome(touched.map(({ path, why }) => `${code(path)} (${why})`));
  return { state: "needs-human", reason: overLimit ?? `A sign-off is needed for ${paths}.`, remedy: "sign-off" };
}
