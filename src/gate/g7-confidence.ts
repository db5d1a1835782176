import type { Ruling } from "../core/report.js";
import { code } from "../report/text.js";
import { autonomyOf, isUnsettled } from "./autonomy.js";
import type { Case } from "./case.js";
import { dismissedIds, openFindings } from "./findings.js";
import { signedOffBy } from "./rights.js";

export function standingOf(facts: Omit<Case, "panel" | "now">): ReturnType<typeof autonomyOf> {
  const { coverage, triage } = facts.assessment;
  return autonomyOf({ coverage, record: facts.ledger.panel, triage, dismissed: dismissedIds(facts) });
}

export function confidence(facts: Case, awaitPanel?: Ruling): Ruling {
  const { assessment, panel } = facts;
  // Even a sign-off waits for a panel that is about to sit: it may find something.
  if (assessment.triage.fired && awaitPanel?.state === "pending") return awaitPanel;
  const ruling = unsigned();
  const signer = ruling.state !== "pass" && signedOffBy(facts);
  return signer ? { state: "pass", reason: `${code(signer)} signed off.` } : ruling;

  function unsigned(): Ruling {
    if (assessment.overLimit) return { state: "needs-human", reason: assessment.overLimit, remedy: "sign-off" };
    if (!assessment.triage.fired) return { state: "pass", reason: "Low risk, so no panel was needed." };
    if (awaitPanel) return awaitPanel;
    if (panel.state === "withheld") return { state: "needs-human", reason: panel.why, remedy: panel.remedy };
    if (assessment.code === undefined) {
      return {
        state: "needs-human",
        reason: "It is risky, and holds nothing that a critic could read.",
        remedy: "sign-off",
      };
    }
    const { covered, clears, why } = standingOf(facts);
    if (clears) return { state: "pass", reason: why };
    const open = openFindings(facts).filter(({ source }) => source === "panel");
    if (facts.ledger.panel.checked === assessment.code && open.some(({ blocking }) => blocking)) {
      return { state: "pending", reason: "Judged again once G6 holds." };
    }
    const remedy =
      open.some(isUnsettled) && assessment.coverage.unreadCount === 0 ? "settle" : covered ? "sign-off" : "convene";
    return { state: "needs-human", reason: why, remedy };
  }
}
