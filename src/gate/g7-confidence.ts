import type { GateResult } from "../core/report.js";
import { code } from "../text/escape.js";
import { autonomyOf, isUnsettled, type Autonomy } from "./autonomy.js";
import type { ChangeInput, GateInput } from "./input.js";
import { dismissedIds, openFindings } from "./findings.js";
import { signedOffBy } from "./rights.js";

export function panelScoreOf(input: ChangeInput): Autonomy {
  const { coverage, triage } = input.diffSummary;
  return autonomyOf({ coverage, record: input.ledger.panel, triage, dismissed: dismissedIds(input) });
}

export function confidence(input: GateInput, awaitPanel?: GateResult): GateResult {
  const { diffSummary, panel } = input;
  // Even a sign-off waits for a panel that is about to run: it may find something.
  if (diffSummary.triage.fired && awaitPanel?.state === "pending") return awaitPanel;
  const result = unsigned();
  const signer = result.state !== "pass" && signedOffBy(input);
  return signer ? { state: "pass", reason: `${code(signer)} signed off.` } : result;

  function unsigned(): GateResult {
    if (diffSummary.overLimit) return { state: "needs-human", reason: diffSummary.overLimit, remedy: "sign-off" };
    if (!diffSummary.triage.fired) return { state: "pass", reason: "Low risk, so no panel was needed." };
    if (awaitPanel) return awaitPanel;
    if (panel.state === "withheld") return { state: "needs-human", reason: panel.why, remedy: panel.remedy };
    if (diffSummary.reviewableHash === undefined) {
      return {
        state: "needs-human",
        reason: "It is risky, and holds nothing that a critic could read.",
        remedy: "sign-off",
      };
    }
    const { covered, clears, why } = panelScoreOf(input);
    if (clears) return { state: "pass", reason: why };
    const open = openFindings(input).filter(({ source }) => source === "panel");
    if (input.ledger.panel.checked === diffSummary.reviewableHash && open.some(({ blocking }) => blocking)) {
      return { state: "pending", reason: "Judged again once G6 holds." };
    }
    const remedy =
      open.some(isUnsettled) && diffSummary.coverage.unreadCount === 0 ? "settle" : covered ? "sign-off" : "convene";
    return { state: "needs-human", reason: why, remedy };
  }
}
