import type { Colors } from "picocolors/types.js";
import type { Finding } from "../core/finding.js";
import type { Plan, Write } from "../core/plan.js";
import { gateNames, type Gate, type Report, type Verdict } from "../core/report.js";
import { plain, plainLine } from "../text/escape.js";
import { plural } from "../text/words.js";
import { backingOf, pathAndLine, weightOf } from "./finding.js";
import { verdictLabels } from "./status.js";

type Color = "green" | "red" | "yellow" | "cyan" | "dim";

const verdictColors: Record<Verdict, Color> = {
  pass: "green",
  blocked: "red",
  "needs-human": "yellow",
  pending: "cyan",
};
const stateColors: Record<Gate["state"], Color> = {
  pass: "green",
  fail: "red",
  "needs-human": "yellow",
  pending: "cyan",
  skipped: "dim",
};

const indented = (text: string) => plain(text).replace(/^(?=.)/gm, "    ");

function findingText(finding: Finding, colors: Colors): string {
  const weight = colors[finding.blocking ? "red" : "yellow"](weightOf(finding));
  const place = finding.path && `${plainLine(pathAndLine(finding))}  `;
  return [
    `  ${weight}  ${place}${colors.bold(plainLine(finding.title))}`,
    indented(finding.detail.replace(/^```\w*\n|\n```$/gm, "")),
    finding.suggestion && colors.green(indented(finding.suggestion.replace(/^/gm, "+ "))),
    colors.dim(`    ${finding.id}, ${plainLine(backingOf(finding))}`),
  ]
    .filter(Boolean)
    .join("\n");
}

/** `subject` says what was judged. */
export function renderReport(report: Report, subject: string, colors: Colors): string {
  const { verdict, gates, findings, selectivity, panel, usage } = report;
  const skipped = gates.filter(({ state }) => state === "skipped");
  const rows = gates
    .filter((gate) => !skipped.includes(gate))
    .map(
      ({ id, state, reason }) =>
        `  ${colors[stateColors[state]](state.padEnd(11))} ${id} ${gateNames[id].padEnd(14)}  ${plainLine(reason)}`,
    );
  if (skipped.length > 0)
    rows.push(colors.dim(`  ${"skipped".padEnd(11)} ${skipped.map(({ id }) => id).join(", ")}: they need GitHub.`));

  const [why, ...terms] = selectivity.reasons;
  const workings = [
    `Risk ${selectivity.risk.toFixed(2)}. ${why}.`,
    ...terms.map((term) => `  ${term}`),
    ...(panel.seats.length > 0 ? [`Panel: ${panel.seats.join(", ")}.`] : []),
    ...panel.notes,
    ...report.notes,
    usage.modelCalls === 0
      ? "No model call."
      : `${plural(usage.modelCalls, "model call")}, ${usage.inputTokens} tokens in and ${usage.outputTokens} out.`,
  ];
  return [
    `${colors.bold(colors[verdictColors[verdict]](verdictLabels[verdict]))}: ${plainLine(subject)}`,
    rows.join("\n"),
    ...findings.map((finding) => findingText(finding, colors)),
    colors.dim(workings.map((line) => plain(line.replaceAll("\n", " "))).join("\n")),
  ].join("\n\n");
}

const withoutMarks = (body: string) => indented(body.replace(/<!-- converge:.*? -->\n?/g, "").trim());

function describeWrite(write: Write): string {
  switch (write.kind) {
    case "status":
      return `set the status of ${write.sha.slice(0, 7)} to ${write.status.state}: ${write.status.description}`;
    case "comment":
      return `${write.replaces ? "edit the summary" : "post a comment"}\n${withoutMarks(write.body)}`;
    case "thread-reply":
      return `reply in a thread\n${withoutMarks(write.body)}`;
    case "review":
      return `post a review with ${plural(write.comments.length, "inline comment")}\n${withoutMarks(write.body)}`;
    case "delete-comment":
      return "delete a second summary";
    case "reaction":
      return "react to a command";
    case "label":
      return `${write.present ? "add" : "remove"} the label "${plainLine(write.name)}"`;
    case "resolve-thread":
      return "resolve the thread of a closed finding";
    case "auto-merge":
      return `turn on auto-merge (${write.method})`;
  }
}

export function renderPlan(plan: Plan): string {
  if (plan.length === 0) return "GitHub already shows this.";
  return ["With --post, Converge would:", ...plan.map((write) => `  - ${describeWrite(write)}`)].join("\n");
}
