import { formatPatch } from "diff";
import { canAnchor, headLines, type ChangedFile, type Hunk } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import type { Reply } from "../core/plan.js";
import { checksId, type Repair, type Repairs } from "../core/repair.js";
import type { Report } from "../core/report.js";
import { fixerTrailer } from "../core/diff-summary.js";
import { cell, code, fence, inline, plainLine, prose } from "../text/escape.js";
import { clip, plural } from "../text/words.js";
import { pathAndLine } from "./finding.js";
import { bullets, folded, paragraphs } from "./markdown.js";
import { attemptColumns, attemptRows, detailsOf, labelOf, methodOf, summaryOf, unsettledIn } from "./repair-words.js";

interface Suggestion {
  path: string;
  line: number;
  endLine: number;
  text: string;
}

const mostSuggestions = 30;
const longestSuggestion = 10_000;

const hunksOf = ({ patch, originals }: Repairs, path: string) =>
  diffTexts(originals.get(path) ?? "", patch.get(path) ?? "");

/** The fixes as `git apply` takes them. */
export function diffText(repairs: Repairs, paths = [...repairs.patch.keys()]): string {
  return paths
    .map((path) => {
      const [isCreate, isDelete] = [!repairs.originals.has(path), repairs.patch.get(path) === null];
      const names = {
        oldFileName: isCreate ? "/dev/null" : `a/${path}`,
        newFileName: isDelete ? "/dev/null" : `b/${path}`,
      };
      const headers = { oldHeader: undefined, newHeader: undefined, isGit: true, isCreate, isDelete };
      return formatPatch({ ...names, ...headers, hunks: hunksOf(repairs, path) });
    })
    .join("");
}

/** A suggestion replaces at least one line, so an insertion takes a neighbour along. */
function suggestionsFor(path: string, hunk: Hunk): Suggestion[] {
  const lines = hunk.lines.filter((line) => !line.startsWith("\\"));
  const isChanged = (line: string) => !line.startsWith(" ");
  const [first, last] = [lines.findIndex(isChanged), lines.findLastIndex(isChanged)];

  function spanning(from: number, to: number): Suggestion[] {
    const span = from < 0 ? [] : lines.slice(from, to + 1);
    const replaced = span.filter((line) => !line.startsWith("+")).length;
    const text = headLines({ ...hunk, lines: span }).map((line) => line.text.replace(/\r$/, ""));
    // One blank line would read as a deletion.
    if (replaced === 0 || (text.length === 1 && text[0] === "")) return [];
    const line = hunk.oldStart + from;
    return [{ path, line, endLine: line + replaced - 1, text: text.join("\n") }];
  }
  return [...spanning(first, last), ...spanning(first - 1, last), ...spanning(first, last + 1)];
}

/** Each hunk as a suggestion on the pull request's diff, or undefined unless every one can be. */
function anchored(repairs: Repairs, path: string, files: ChangedFile[]): Suggestion[] | undefined {
  if (!repairs.originals.has(path) || repairs.patch.get(path) === null) return undefined;
  const fits = ({ line, endLine, text }: Suggestion) =>
    canAnchor(files, path, line, endLine) && text.length < longestSuggestion;
  const found = hunksOf(repairs, path).map((hunk) => suggestionsFor(path, hunk).find(fits));
  return found.every((suggestion) => suggestion !== undefined) ? found : undefined;
}

/**
 * A fix must be applied whole, so where one of its files cannot take suggestions, all of its files go into the patch.
 * Its test is no reason for that: the fix works without it.
 */
export function deliveryOf(
  repairs: Repairs,
  files: ChangedFile[],
): { suggestions: Suggestion[]; unanchored: string[] } {
  const paths = [...repairs.patch.keys()];
  const byPath = new Map(paths.map((path) => [path, anchored(repairs, path, files)]));
  const unanchored = new Set(paths.filter((path) => !byPath.get(path)));
  // A set's iteration also visits what is added on the way.
  for (const path of unanchored) {
    const sharing = repairs.repairs.flatMap(({ fix }) =>
      fix?.patch.has(path) && fix.testPath !== path ? [...fix.patch.keys()] : [],
    );
    sharing.filter((other) => byPath.has(other)).forEach((other) => unanchored.add(other));
  }
  const suggestions = paths.flatMap((path) => (unanchored.has(path) ? [] : (byPath.get(path) ?? [])));
  return suggestions.length > mostSuggestions
    ? { suggestions: [], unanchored: paths }
    : { suggestions, unanchored: [...unanchored] };
}

const longestPatch = 25_000;

export function markdownTable(columns: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(cell).join(" | ")} |`;
  return rows.length === 0 ? "" : [columns, columns.map(() => "---"), ...rows].map(line).join("\n");
}

function section(repair: Repair, isApplied: boolean): string {
  const { target, outcome, output, plan } = repair;
  const isWaiting = outcome === "planned";
  const heading = [
    `**${labelOf(repair, isApplied)}:** ${inline(target.title)}`,
    target.path && code(pathAndLine(target)),
    target.id !== checksId && code(target.id),
  ];
  const rows = attemptRows(repair).map((row) => row.map(inline));
  return paragraphs(
    heading.filter(Boolean).join(" · "),
    bullets(detailsOf(repair).map(inline)),
    plan && (isWaiting ? prose(plan) : folded("The plan", prose(clip(plan, 1000)))),
    isWaiting && "To carry out this plan, comment `/converge fix`.",
    rows.length > 0 &&
      folded("What was tried", paragraphs(inline(methodOf(repair)), markdownTable(attemptColumns, rows))),
    output && folded("The last failure", prose(`\`\`\`\n${output}\n\`\`\``)),
  );
}

function patchBlock(diff: string): string {
  if (diff.length > longestPatch)
    return "The patch is too long for a comment. Use `--commit`, or `converge fix` in a checkout.";
  return fence(diff.replace(/\n$/, ""), "diff");
}

function howToApply(count: number): string {
  if (count === 0) return "";
  if (count === 1) return "To apply it, press **Commit suggestion** below.";
  return `The ${count} suggestions were checked together. To apply them, add each to a batch under **Files changed**, and press **Commit suggestions**.`;
}

/** Suggestions where the diff can take them, and a patch where it cannot. */
export function suggestionReply(repairs: Repairs, head: string, files: ChangedFile[]): Omit<Reply, "key"> {
  const { suggestions, unanchored } = deliveryOf(repairs, files);
  const suggested = [...new Set(suggestions.map(({ path }) => path))];
  const onlyTests = unanchored.every((path) => repairs.repairs.some(({ fix }) => fix?.testPath === path));
  const body = paragraphs(
    `${summaryOf(repairs)} ${howToApply(suggestions.length)}`.trim(),
    unanchored.length > 0 &&
      (onlyTests
        ? "A suggestion cannot add the test. Add it with `git apply` once the fix is in, or comment `/converge fix --commit` for both."
        : "GitHub cannot show this patch as a suggestion. Apply it with `git apply`, or comment `/converge fix --commit`."),
    unanchored.length > 0 && patchBlock(diffText(repairs, unanchored)),
    ...repairs.repairs.map((repair) => section(repair, false)),
    // If GitHub rejects the inline comments, the body is posted alone.
    suggested.length > 0 &&
      folded("To apply it in a checkout instead: <code>git apply</code>", patchBlock(diffText(repairs, suggested))),
  );
  const comments = suggestions.map(({ text, ...place }) => ({ ...place, body: fence(text, "suggestion") }));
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
    `${repairs ? `${summaryOf(repairs)} ` : ""}Committed as ${sha}, which CI will now check.`,
    ...(repairs?.repairs.map((repair) => section(repair, true)) ?? []),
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
