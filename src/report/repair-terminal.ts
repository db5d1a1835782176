import Table from "cli-table3";
import type { Colors } from "picocolors/types.js";
import { plansIn, type Repair, type Repairs } from "../core/repair.js";
import type { Report } from "../core/report.js";
import { plain, plainLine } from "../text/escape.js";
import { pathAndLine } from "./finding.js";
import { attemptColumns, attemptRows, detailsOf, isOpen, labelOf, summaryOf } from "./repair-words.js";

const lastColumn = 56;

/** The last column wraps; the others are as wide as they need. */
export function terminalTable(columns: string[], rows: string[][]): string {
  const cells = rows.map((row) => row.map(plainLine));
  const longest = Math.max(...[columns, ...cells].map((row) => row.at(-1)?.length ?? 0));
  const colWidths = [...columns.slice(1).map(() => null), Math.min(lastColumn, longest + 2)];
  const table = new Table({ head: columns, colWidths, wordWrap: true, style: { head: [], border: [], compact: true } });
  table.push(...cells);
  return table.toString();
}

function section(repair: Repair, isApplied: boolean, colors: Colors): string {
  const { target, attempts, output, plan } = repair;
  const label = colors[isOpen(repair) ? "yellow" : "green"](labelOf(repair, isApplied));
  const place = target.path && `${plainLine(pathAndLine(target))}  `;
  const details = [
    ...detailsOf(repair).map(plainLine),
    plan && `The plan:\n${plain(plan)}`,
    attempts.length > 0 && terminalTable(attemptColumns, attemptRows(repair)),
    output && `The last failure:\n${plain(output)}`,
  ];
  const body = details
    .filter(Boolean)
    .join("\n")
    .replace(/^(?=.)/gm, "  ");
  return `${label}  ${place}${colors.bold(plainLine(target.title))}  ${colors.dim(target.id)}\n${body}`.trimEnd();
}

export function renderRepairs(repairs: Repairs, isApplied: boolean, colors: Colors): string {
  const closing = [
    summaryOf(repairs),
    isApplied && "Applied to the working tree.",
    !isApplied && repairs.patch.size > 0 && "Nothing was changed. Use --apply, or pipe the patch to git apply.",
    plansIn(repairs).length > 0 && "To carry out the plan, run this again without --debate=ask.",
  ];
  const sections = repairs.repairs.map((repair) => section(repair, isApplied, colors));
  return [...sections, closing.filter(Boolean).join(" ")].join("\n\n");
}

/** The panel's notes say which call failed, and why. */
export const renderUnsettled = (reasons: string[], { panel }: Report): string =>
  [
    "This needs a person:",
    ...[...reasons, ...panel.notes].map((reason) => `  ${plainLine(reason)}`),
    "To fix a finding that does not block, name its id.",
  ].join("\n");
