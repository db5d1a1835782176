import type { Finding } from "../core/finding.js";
import { code } from "../text/escape.js";
import { plural } from "../text/words.js";

export const pathAndLine = ({ path, line }: Finding): string => (line > 0 ? `${path}:${line}` : path);

export const weightOf = ({ blocking, severity }: Finding): string => (blocking ? "blocking" : severity);

/** One sentence for a gate's row: the first finding, and how many follow. */
export function describeFindings([first, ...rest]: Finding[], unlisted = 0): string {
  if (!first) return "";
  const place = first.path ? ` (${code(pathAndLine(first))})` : "";
  const others = rest.length + unlisted;
  const more = others > 0 ? `, and ${plural(others, "more finding")}` : "";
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

export function fixFor(findings: Finding[], unlisted = 0): string {
  const count = findings.length + unlisted;
  return `Fix the ${count === 1 ? "blocking finding" : `${count} blocking findings`} below, and push.`;
}
