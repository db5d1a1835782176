import type { Finding } from "../core/finding.js";
import { decidingGates, gateNames, type Gate, type Report, type Verdict } from "../core/report.js";
import { statusContext } from "../core/snapshot.js";
import { cell, code, inline, prose } from "../text/escape.js";
import { clip, plural } from "../text/words.js";
import { bullets, findingLine, folded, numbered, paragraphs, placeLink } from "./markdown.js";
import { questionOf } from "./next-step.js";
import { verdictLabels } from "./status.js";

export interface SummaryOptions {
  /** The pull request's address. */
  url: string;
  /** Whether the branch requires the status. */
  required: boolean;
  /** Why the config's auto-merge is not turned on. */
  noAutoMerge?: string;
  /** In characters. */
  room: number;
}

const verdictIcons: Record<Verdict, string> = { pass: "✅", blocked: "❌", "needs-human": "🙋", pending: "⏳" };
const stateIcons: Record<Gate["state"], string> = {
  pass: "✅",
  fail: "❌",
  "needs-human": "🙋",
  pending: "⏳",
  skipped: "➖",
};

const reasonOf = (gate: Gate) => inline(clip(gate.reason, 400));

export function renderSummary(report: Report, options: SummaryOptions): string {
  const texts = [20, 5].map((most) => summaryWith(report, options, most));
  return texts.find((text) => text.length < options.room - 100) ?? opening(report);
}

export const renderFailure = (problem: string): string =>
  paragraphs(
    "### ⚠️ Converge could not evaluate this",
    inline(clip(problem, 2000)),
    `Once that is cured, comment ${code("/converge status")}.`,
  );

function summaryWith(report: Report, { url, required, noAutoMerge }: SummaryOptions, most: number): string {
  const treeUrl = url.replace(/pull\/\d+$/, `blob/${report.head}`);
  const major = report.findings.filter(({ blocking, severity }) => blocking || severity !== "low");
  const minor = report.findings.filter((finding) => !major.includes(finding));
  const closed = report.closed.map(
    ({ finding, how }) =>
      `${code(finding.id)} ${inline(finding.title)} ${placeLink(finding)}: ${inline(clip(how, 300))}`,
  );
  return paragraphs(
    opening(report),
    noAutoMerge,
    report.verdict === "pass" ? folded("Gates", gateTable(report)) : gateTable(report),
    major.length > 0 && `#### Findings\n\n${findingList(major, treeUrl, most, report.moreBlocking)}`,
    folded(plural(minor.length, "minor finding"), findingList(minor, treeUrl, most)),
    folded(`${closed.length} fixed, rejected or dismissed`, bullets(closed.slice(0, most))),
    folded(report.panel.rounds > 0 ? "Why the panel sat, and what it cost" : "Risk and cost", workings(report, most)),
    !required &&
      `> [!NOTE]\n> This verdict does not stop a merge yet. Add ${code(statusContext)} to the branch's required status checks.`,
    `<sub>Converge at ${report.head.slice(0, 7)} · ${code("/converge help")}</sub>`,
  );
}

function stepsOf(report: Report): string[] {
  const gates = decidingGates(report);
  if (report.verdict === "pass")
    return report.gates.filter(({ id }) => id === "G7").map((gate) => `Every gate holds. ${reasonOf(gate)}`);
  // Only a draft waits with no time to look again, and it waits for its author.
  const refresh = ` This updates by itself, or at once with ${code("/converge status")}.`;
  if (report.verdict === "pending")
    return gates.slice(0, 1).map((gate) => `${reasonOf(gate)}${gate.refreshAt ? refresh : ""}`);
  return [
    ...new Set(gates.map((gate) => (gate.state === "fail" ? `**${gate.cure}** ${reasonOf(gate)}` : reasonOf(gate)))),
  ];
}

/** The verdict, and the next step. */
function opening(report: Report): string {
  const question = questionOf(report);
  const steps = stepsOf(report);
  const options = question?.options.map(
    ({ label, command }, index) =>
      `${index === 0 ? "**Recommended:** " : ""}${label}${command ? `: ${code(command)}` : "."}`,
  );
  return paragraphs(
    `### ${verdictIcons[report.verdict]} ${verdictLabels[report.verdict]}`,
    question && `**${question.text}**`,
    steps.length > 1 ? bullets(steps) : steps[0],
    options && numbered(options),
    question && report.signers && `<sub>${inline(report.signers)}</sub>`,
  );
}

function gateTable({ gates }: Report): string {
  const rows = gates.map(
    (gate) =>
      `| ${stateIcons[gate.state]} | ${gate.id}&nbsp;${gateNames[gate.id].replaceAll(" ", "&nbsp;")} | ${cell(reasonOf(gate))} |`,
  );
  return ["| | Gate | Why |", "|:-:|---|---|", ...rows].join("\n");
}

function findingList(findings: Finding[], treeUrl: string, most: number, unlisted = 0): string {
  const items = findings
    .slice(0, most)
    .map((finding) => paragraphs(findingLine(finding, treeUrl), prose(clip(finding.detail, 1600))));
  const more = findings.length - items.length + unlisted;
  return paragraphs(numbered(items), more > 0 && `And ${more} more.`);
}

function workings({ selectivity, panel, usage, audit, notes }: Report, most: number): string {
  const [why = "", ...terms] = selectivity.reasons.slice(0, most).map(inline);
  const tokens = (count: number) => count.toLocaleString("en");
  return paragraphs(
    `**Risk ${selectivity.risk.toFixed(2)}.** ${why}.`,
    bullets(terms),
    panel.seats.length > 0 && `**Panel:** ${panel.seats.map(inline).join(", ")}.`,
    bullets(panel.notes.slice(0, most).map(inline)),
    usage.modelCalls === 0
      ? "**Cost:** no model call."
      : `**Cost:** ${plural(panel.rounds, "round")}, ${plural(usage.modelCalls, "model call")}, ${tokens(usage.inputTokens)} tokens in and ${tokens(usage.outputTokens)} out.`,
    ...notes.map(inline),
    bullets(
      audit
        .slice(-most)
        .map(({ at, text }) => `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC, ${inline(text)}`),
    ),
  );
}
