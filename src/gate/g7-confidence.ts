import { needsHuman, type GateResult } from "../core/report.js";
import { autonomyOf, isUnsettled, type Autonomy } from "./autonomy.js";
import type { ChangeInput, GateInput } from "./input.js";
import { dismissedIds, openFindings } from "./findings.js";
import { passIfSignedOff } from "./rights.js";

export function panelScoreOf(input: ChangeInput): Autonomy {
  const { coverage, triage } = input.diffSummary;
  return autonomyOf({ coverage, record: input.ledger.panel, triage, dismissed: dismissedIds(input) });
}

export function confidence(input: GateInput, awaitPanel?: GateResult): GateResult {
  // Even a sign-off waits for a panel that is about to run: it may find something.
  if (input.diffSummary.triage.fired && awaitPanel?.state === "pending") return awaitPanel;
  const result = withoutSignOff(input, awaitPanel);
  return result.state === "pass" ? result : (passIfSignedOff(input) ?? result);
}

function withoutSignOff(input: GateInput, awaitPanel?: GateResult): GateResult {
  const { diffSummary, panel } = input;
  if (diffSummary.overLimit) return needsHuman(diffSummary.overLimit, "sign-off");
  if (!diffSummary.triage.fired) return { state: "pass", reason: "This change needs no model review." };
  if (awaitPanel) return awaitPanel;
  if (panel.state === "withheld") return needsHuman(`It cannot pass unreviewed. ${panel.why}`, panel.remedy);
  if (diffSummary.reviewableHash === undefined)
    return needsHuman("It is risky, but has no text for a model to review.", "sign-off");

  const { covered, clears, why } = panelScoreOf(input);
  if (clears) return { state: "pass", reason: why };
  const open = openFindings(input).filter(({ source }) => source === "panel");
  if (input.ledger.panel.checked === diffSummary.reviewableHash && open.some(({ blocking }) => blocking))
    return { state: "pending", reason: "The models review it again once you push a fix." };
  const isDisputed = open.some(isUnsettled) && diffSummary.coverage.unreadCount === 0;
  return needsHuman(why, isDisputed ? "settle" : covered ? "sign-off" : "run-panel");
}
