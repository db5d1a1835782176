import type { Ledger } from "../core/ledger.js";
import { verdictOf, type Gate, type GateId, type Report, type Ruling } from "../core/report.js";
import type { Case, PullCase } from "./case.js";
import { closedFindings, openFindings } from "./findings.js";
import { mergeable } from "./g1-mergeable.js";
import { clean } from "./g2-clean.js";
import { checks } from "./g3-checks.js";
import { oracles } from "./g4-oracles.js";
import { conversations } from "./g5-conversations.js";
import { botsConverged } from "./g6-bots.js";
import { confidence } from "./g7-confidence.js";
import { humanDomain } from "./g8-human-domain.js";
import { describeSigners } from "./rights.js";

export interface Judgement {
  report: Report;
  /** The panel is due, and nothing cheaper stands in its way. */
  panelMaySit: boolean;
  /** When each gate that has a deadline began to wait. */
  waits: Ledger["current"]["waits"];
  /** When time alone may change the verdict. */
  lookAgainAt?: number;
}

export function judge(facts: Case): Judgement {
  const { snapshot, assessment, ledger, now } = facts;
  const waits: Judgement["waits"] = {};

  function gate(id: GateId, ruling: Ruling): Gate {
    if (ruling.state !== "pending" || !ruling.deadline) return { id, ...ruling };
    // A draft waits on its author, so no clock runs.
    if (snapshot?.draft) return { id, ...ruling, lookAgainAt: undefined };
    const dueAt = (waits[id] = ledger.current.waits[id] ?? now) + ruling.deadline.minutes * 60_000;
    return now < dueAt
      ? { id, ...ruling, lookAgainAt: Math.min(ruling.lookAgainAt ?? dueAt, dueAt) }
      : { id, ...ruling.deadline.then };
  }
  const onGitHub = (rule: (facts: PullCase) => Ruling): Ruling =>
    snapshot ? rule({ ...facts, snapshot }) : { state: "skipped", reason: "Needs GitHub." };

  const g1 = gate("G1", onGitHub(mergeable));
  const g3 = gate("G3", onGitHub(checks));
  const g4 = gate("G4", oracles(facts));
  const obstacle = obstacleToPanel(facts, g1, g3, g4);
  const isDue = facts.panel.state === "due";
  const awaitPanel = isDue ? waitingForPanel(obstacle, now) : undefined;
  const gates = [
    g1,
    gate("G2", onGitHub(clean)),
    g3,
    g4,
    gate("G5", onGitHub(conversations)),
    gate("G6", botsConverged(facts, awaitPanel)),
    gate("G7", confidence(facts, awaitPanel)),
    gate("G8", humanDomain(facts)),
  ];

  const { fired, risk, reasons } = assessment.triage;
  const times = gates.flatMap((each) => each.lookAgainAt ?? []);
  return {
    report: {
      verdict: verdictOf(gates),
      head: snapshot?.head ?? "",
      gates,
      selectivity: { fired, risk, reasons },
      findings: openFindings(facts),
      moreBlocking: assessment.moreBlocking ?? 0,
      closed: closedFindings(facts),
      panel: { seats: ledger.panel.seats, notes: ledger.panel.notes, rounds: ledger.rounds.length },
      scanner: assessment.scanner,
      unscanned: assessment.unscanned,
      signers: snapshot && describeSigners({ ...facts, snapshot }),
      notes: facts.notes ?? [],
      usage: ledger.spend,
      audit: ledger.audit,
    },
    panelMaySit: isDue && !obstacle,
    waits,
    lookAgainAt: times.length > 0 ? Math.min(...times) : undefined,
  };
}

/** A request lets the panel sit on a draft or a conflict, but never while an oracle or a check is red or running. */
function obstacleToPanel({ ledger }: Case, g1: Gate, g3: Gate, g4: Gate): Gate | undefined {
  if (g4.state === "fail" || g4.state === "pending") return g4;
  if (g3.state === "fail" || g3.state === "pending") return g3;
  return ledger.request ? undefined : [g3, g1].find(({ state }) => state !== "pass" && state !== "skipped");
}

/** Waiting on a gate that needs a person must not hide that need behind `pending`. */
function waitingForPanel(obstacle: Gate | undefined, now: number): Ruling {
  if (!obstacle) return { state: "pending", reason: "The panel is reviewing.", lookAgainAt: now + 60_000 };
  const reason = `The panel will sit once ${obstacle.id} holds.`;
  return obstacle.state === "needs-human"
    ? { state: "needs-human", reason, remedy: obstacle.remedy }
    : { state: "pending", reason };
}
