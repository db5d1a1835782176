import type { GateResult } from "../core/report.js";
import { code } from "../text/escape.js";
import { listSome } from "../text/words.js";
import type { GateInput } from "./input.js";
import { signedOffBy } from "./rights.js";

export function humanDomain(input: GateInput): GateResult {
  const [hold] = input.ledger.holds;
  if (hold) {
    return {
      state: "needs-human",
      reason: `On hold by ${code(hold.by)}${hold.reason ? `: ${hold.reason}` : "."}`,
      remedy: "release",
    };
  }
  const { humanDomain: touched, overLimit } = input.diffSummary;
  if (touched.length === 0 && !overLimit)
    return { state: "pass", reason: "No hold, and nothing that needs a sign-off." };

  const signer = signedOffBy(input);
  if (signer) return { state: "pass", reason: `${code(signer)} signed off.` };
  const paths = listSome(touched.map(({ path, why }) => `${code(path)} (${why})`));
  return { state: "needs-human", reason: overLimit ?? `A sign-off is needed for ${paths}.`, remedy: "sign-off" };
}
