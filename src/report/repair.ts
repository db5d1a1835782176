import type { ChangedFile } from "../core/change.js";
import type { Reply } from "../core/plan.js";
import { checksId, type Repair, type Repairs } from "../core/repair.js";
import type { Report } from "../core/report.js";
import { fixerTrailer } from "../core/triage.js";
import { cell, code, fence, inline, plainLine, prose } from "../text/escape.js";
import { clip, plural } from "../text/words.js";
import { pathAndLine } from "./finding.js";
import { bullets, folded, paragraphs } from "./markdown.js";
import { deliveryOf, diffText, type Suggestion } from "./repair-patch.js";
import { attemptColumns, attemptRow, detailsOf, outcomeLabels, summaryOf, unsettledIn } from "./repair-words.js";

const longestPatch = 25_000;

export function markdownTable(columns: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(cell).join(" | ")} |`;
  return rows.length === 0 ? "" : [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

function section(repair: Repair): string {
  const { target, outcome, attempts, output, plan } = repair;
  const isWaiting = outcome === "planned";
  const heading = [
    `**${outcomeLabels[outcome]}:** ${inline(target.title)}`,
    target.path && code(pathAndLine(target)),
    target.id !== checksId && code(target.id),
  ];
  const rows = attempts.map((attempt) => attemptRow(attempt).map(inline));
  return paragraphs(
    heading.filter(Boolean).join(" · "),
    bullets(detailsOf(repair).map(inline)),
    plan && (isWaiting ? prose(plan) : folded("The plan", prose(clip(plan, 1000)))),
    isWaiting && "The next `/converge fix` carries out this plan.",
    folded(plural(attempts.length, "attempt"), markdownTable(attemptColumns, rows)),
    output && folded("The last failure", prose(`\`\`\`\n${output}\n\`\`\``)),
  );
}

function patchBlock(diff: string): string {
  if (diff.length > longestPatch)
    return "The patch is too long for a comment. Use `--commit`, or `converge fix` in a checkout.";
  return fence(diff.replace(/\n$/, ""), "diff");
}

function suggestionBody({ path, text }: Suggestion, { repairs }: Repairs): string {
  const fixes = repairs.flatMap(({ fix }) => (fix?.patch.has(path) ? fix : []));
  const verifiers = [...new Set(fixes.flatMap(({ verifiedBy }) => verifiedBy))];
  return paragraphs(fence(text, "suggestion"), `<sub>${inline(`Verified by ${verifiers.join("; ")}.`)}</sub>`);
}

/** Suggestions where the diff can take them, and a patch where it cannot. */
export function suggestionReply(repairs: Repairs, head: string, files: ChangedFile[]): Omit<Reply, "key"> {
  const { suggestions, unanchored } = deliveryOf(repairs, files);
  const suggested = [...new Set(suggestions.map(({ path }) => path))];
  const together =
    suggestions.length > 1 && `The ${suggestions.length} suggestions were verified together: apply them as one batch.`;
  const body = paragraphs(
    [summaryOf(repairs), together].filter(Boolean).join(" "),
    unanchored.length > 0 &&
      "GitHub cannot take this as a suggestion. Apply it with `git apply`, or ask for `/converge fix --commit`.",
    unanchored.length > 0 && patchBlock(diffText(repairs, unanchored)),
    ...repairs.repairs.map(section),
    suggested.length > 0 && folded("The suggestions as a patch", patchBlock(diffText(repairs, suggested))),
  );
  const comments = suggestions.map((each) => {
    const { path, line, endLine } = each;
    return { path, line, endLine, body: suggestionBody(each, repairs) };
  });
  return comments.length > 0 ? { body, review: { head, comments } } : { body };
}

export function nothingToFix(report: Report, checksFailed: boolean): string {
  if (checksFailed)
    return "The checks that failed left no log that Converge can read. Run `converge fix` in a checkout.";
  const unsettled = unsettledIn(report).slice(0, 10);
  const milder = "To fix a finding that does not block, name it: `/converge fix <id>`.";
  return unsettled.length > 0
    ? paragraphs("There is nothing confirmed to fix, but this needs a person:", bullets(unsettled.map(inline)), milder)
    : `No finding or check blocks. ${milder}`;
}

export const committedText = (sha: string, repairs?: Repairs): string =>
  paragraphs(
    `${repairs ? `${summaryOf(repairs)} ` : ""}Committed as ${sha}, which CI will now judge.`,
    ...(repairs?.repairs.map(section) ?? []),
  );

/** Holds none of a model's words: in a commit message they could close an issue, mention a person or skip CI. */
export function commitMessage({ repairs, patch }: Repairs, trailer: string): { headline: string; body: string } {
  const fixes = repairs.flatMap(({ target, route, fix }) => (fix ? { target, route, fix } : []));
  const lines = fixes.map(({ target, route }) => `- ${target.source} finding ${target.id}, by ${route?.regime}`);
  const brands = [...new Set(fixes.flatMap(({ fix }) => fix.brands))].map((brand) => `${fixerTrailer}: ${brand}`);
  const [first = ""] = patch.keys();
  const name = plainLine(first.slice(first.lastIndexOf("/") + 1)).replace(/[^\w.-]/g, "");
  return {
    headline: `Fix ${plural(fixes.length, "problem")} in ${patch.size === 1 ? clip(name, 40) : plural(patch.size, "file")}`,
    body: paragraphs(lines.join("\n"), [...brands, trailer].join("\n")),
  };
}
