import type { Colors } from "picocolors/types.js";
import type { RankedProposal, Selection } from "../core/repair.js";
import { inline, plainLine } from "../text/escape.js";
import { clip } from "../text/words.js";
import { bullets, paragraphs } from "./markdown.js";
import { markdownTable } from "./repair.js";
import { terminalTable } from "./terminal.js";

const columns = ["Proposal", "Lines", "Checks"];

const rowOf = ({ name, lines, faults }: RankedProposal) => [name, String(lines), clip(faults.join(" "), 400) || "pass"];

const verdictOf = ({ choice }: Selection) => (choice ? `Recommended: ${choice}` : "No recommendation");

/** What the judge said for and against one proposal. */
function reviewOf({ name, review }: RankedProposal, { choice }: Selection): string[] {
  if (!review) return [];
  return [
    review.steelman && `For ${name}: ${review.steelman}`,
    ...review.flaws.map(({ quote, problem }) => `Against ${name}, at \`${quote}\`: ${problem}`),
    name !== choice && review.rejection && `Rejected ${name}: ${review.rejection}`,
  ].filter((line): line is string => Boolean(line));
}

const reviewsOf = (selection: Selection) => selection.ranking.flatMap((proposal) => reviewOf(proposal, selection));

function closingOf({ ranking, comparison, synthesis }: Selection): string[] {
  const labels = ranking.flatMap(({ name, review }) => (review ? `${review.label} is ${name}` : []));
  return [
    comparison && `Compared (${labels.sort().join(", ")}): ${comparison}`,
    synthesis && `A combination, which nothing has verified: ${synthesis}`,
  ].filter((line): line is string => Boolean(line));
}

/** The names are `#12`, which Converge wrote itself, so in the verdict they may stay links. */
export const selectionMarkdown = (selection: Selection): string =>
  paragraphs(
    `**${verdictOf(selection)}.** ${inline(selection.why)}`,
    markdownTable(
      columns,
      selection.ranking.map((proposal) => [proposal.name, ...rowOf(proposal).slice(1).map(inline)]),
    ),
    bullets(reviewsOf(selection).map(inline)),
    ...closingOf(selection).map(inline),
  );

export const selectionText = (selection: Selection, colors: Colors): string =>
  paragraphs(
    `${colors.bold(plainLine(verdictOf(selection)))}. ${plainLine(selection.why)}`,
    terminalTable(columns, selection.ranking.map(rowOf)),
    reviewsOf(selection).map(plainLine).join("\n"),
    ...closingOf(selection).map(plainLine),
  );
