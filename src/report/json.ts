import type { Finding } from "../core/finding.js";
import type { Report } from "../core/report.js";

/** The JSON report's shape is a public contract, so it is spelled out here and not left to follow the types. */
export function jsonReport(report: Report) {
  const { verdict, head, gates, selectivity, findings, panel, scanner, unscanned, usage } = report;
  return {
    verdict,
    head,
    gates: gates.map(({ id, state, reason }) => ({ id, state, reason })),
    selectivity,
    findings: findings.map(jsonFinding),
    panel,
    scanner,
    unscanned,
    moreBlocking: report.moreBlocking,
    notes: report.notes,
    usage,
  };
}

function jsonFinding(finding: Finding) {
  const { id, source, path, line, endLine, severity, blocking, title, detail, suggestion, votes, ruling } = finding;
  return { id, source, path, line, endLine, severity, blocking, title, detail, suggestion, votes, ruling };
}

/** JSON leaves the C1 and bidirectional controls as they are, and a terminal acts on them. */
export const toJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, undefined, indent).replace(
    /[\u007f-\u009f\p{Bidi_Control}]|#(?=#\[)/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
