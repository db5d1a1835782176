import { needsHuman, type GateResult } from "../core/report.js";
import { code } from "../text/escape.js";
import { listSome } from "../text/words.js";
import type { GateInput } from "./input.js";
import { passIfSignedOff } from "./rights.js";

export function humanDomain(input: GateInput): GateResult {
  const [hold] = input.ledger.holds;
  if (hold) {
    const reason = `On hold by ${code(hold.by)}${hold.reason ? `: ${hold.reason}` : "."}`;
    return needsHuman(reason, "release");
  }
  const { humanDomain: touched, overLimit } = input.diffSummary;
  if (touched.length === 0 && !overLimit)
    return { state: "pass", reason: "It is not on hold, and changes no file that only a maintainer can sign off." };

  const paths = listSome(touched.map(({ path, why }) => `${code(path)} (${why})`));
  const reason = overLimit ?? `A maintainer must sign off changes to ${paths}.`;
  return passIfSignedOff(input) ?? needsHuman(reason, "sign-off");
}
