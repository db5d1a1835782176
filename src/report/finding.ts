import type { Finding } from "../core/finding.js";
import { code, plural } from "./text.js";

export const placeOf = ({ path, line }: Finding): string => (line > 0 ? `${path}:${line}` : path);

export const weightOf = ({ blocking, severity }: Finding): string => (blocking ? "blocking" : severity);

/** One sentence for a gate's row: the first finding, and how many follow. */
export function describeFindings([first, ...rest]: Finding[]): string {
  if (!first) return "";
  const place = first.path ? ` (${code(placeOf(first))})` : "";
  const more = rest.length > 0 ? `, and ${plural(rest.length, "more finding")}` : "";
  return `${first.title.replace(/\.$/, "")}${place}${more}.`;
}

/** Who stands behind a panel finding. */
export function backingOf({ source, votes, ruling, advice }: Finding): string {
  if (source !== "panel") return `${source} oracle`;
  const verdict = ruling
    ? ruling.outcome === "contested"
      ? "contested"
      : `${ruling.outcome} by ${ruling.by}`
    : "not verified";
  return `raised by ${plural(votes ?? 1, "critic")}, ${verdict}${advice ? "; advice only, as no independent model was at hand" : ""}`;
}

export const cureFor = (findings: Finding[]): string =>
  `Fix the ${findings.length === 1 ? "blocking finding" : `${findings.length} blocking findings`} below, and push.`;
