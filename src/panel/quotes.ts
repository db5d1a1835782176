import { z } from "zod";
import { headLines, pathsOf, type ChangedFile, type Hunk, type Line } from "../core/change.js";
import { severities, type Finding, type Place } from "../core/finding.js";
import { plainLine } from "../text/escape.js";
import { clip, collapseSpaces } from "../text/words.js";

/** A defect as a critic reports it. */
export const Remark = z.object({
  path: z.string(),
  line: z.number(),
  quote: z.string(),
  title: z.string(),
  failure: z.string(),
  evidence: z.array(z.string()).nullable(),
  severity: z.enum(severities),
  fix: z.string().nullable(),
});
export type Remark = z.infer<typeof Remark>;

type QuoteLocation = Pick<Finding, "line" | "endLine" | "quote">;

/** A remark whose code was found. `isOutside`: it quoted the code in `breaks`, and its own place is only a guess. */
export type Claim = QuoteLocation &
  Pick<Finding, "path" | "severity" | "title" | "detail" | "suggestion" | "breaks" | "evidence"> & {
    isOutside?: boolean;
  };

const quoteChars = 400;
const suggestionChars = 600;

const linesOf = (text: string) => text.split(/\r?\n/).filter((line) => line.trim());
const indentOf = (text: string) => text.slice(0, text.length - text.trimStart().length);

/** A removed line is placed at the line that follows it at the head. */
export function baseLines(hunk: Hunk): (Line & { removed: boolean })[] {
  const last = Math.max(1, hunk.newStart + hunk.newLines - 1);
  let line = hunk.newStart;
  return hunk.lines.flatMap((text) => {
    const here = { line: Math.max(1, Math.min(line, last)), text: text.slice(1), removed: text.startsWith("-") };
    if (/^[+ ]/.test(text)) line++;
    return /^[- ]/.test(text) ? [here] : [];
  });
}

/** The runs of lines that match the quote, whatever its spacing. Only its first and last line may be partial. */
function matchesOf(lines: Line[], quote: string[]): Line[][] {
  const filled = lines.map(({ text }, index) => ({ index, text: collapseSpaces(text) })).filter(({ text }) => text);
  return filled.flatMap((first, start) => {
    const matches = (wanted: string, offset: number) => {
      const text = filled[start + offset]?.text;
      return offset === 0 || offset === quote.length - 1 ? text?.includes(wanted) : text === wanted;
    };
    const last = filled[start + quote.length - 1];
    return last && quote.every(matches) ? [lines.slice(first.index, last.index + 1)] : [];
  });
}

function nearestMatch(sides: Line[][], quote: string, near: number): Line[] | undefined {
  const wanted = linesOf(quote).map(collapseSpaces);
  if (wanted.length === 0) return undefined;
  const distance = (run: Line[]) => Math.abs((run[0]?.line ?? 0) - near);
  return sides.flatMap((lines) => matchesOf(lines, wanted)).sort((a, b) => distance(a) - distance(b))[0];
}

const textOf = (run: Line[]) => run.map(({ text }) => text.trimEnd()).join("\n");

export function locationOf(run: Line[]): QuoteLocation {
  const line = run[0]?.line ?? 1;
  const endLine = run.at(-1)?.line ?? line;
  // Cut with no ellipsis, so that a later round can still look for it.
  return { line, endLine: endLine > line ? endLine : undefined, quote: textOf(run).slice(0, quoteChars) };
}

/** Finds quoted code in a file's diff, nearest to line `near`. `run` is set for code that is there at the head. */
export function locateQuote(file: ChangedFile, quote: string, near: number) {
  // Models often keep the diff's own markers.
  const unmarked = (dropped: string) =>
    linesOf(quote)
      .filter((line) => !line.startsWith(dropped))
      .map((line) => line.replace(/^[+-]/, ""))
      .join("\n");
  const find = (sides: Line[][], dropped: string) =>
    nearestMatch(sides, quote, near) ?? nearestMatch(sides, unmarked(dropped), near);

  const run = find(file.hunks.map(headLines), "-");
  if (run) return { place: locationOf(run), run };
  const removed = find(file.hunks.map(baseLines), "+");
  return removed && { place: { ...locationOf(removed), endLine: undefined } };
}

/** Finds quoted code in a whole file. A look-up numbers its lines, and models often keep the numbers. */
export function locateInText({ path, line, quote = "" }: Place, text: string): Place | undefined {
  const lines = text.split(/\r?\n/).map((each, index) => ({ line: index + 1, text: each }));
  const run = nearestMatch([lines], quote, line) ?? nearestMatch([lines], quote.replace(/^\s*\d+:?( |$)/gm, ""), line);
  if (!run) return undefined;
  const found = locationOf(run);
  return { path, line: found.line, quote: found.quote };
}

/** GitHub replaces whole lines, so a fix is safe only if the critic quoted them whole. Lost indentation is put back. */
function suggestionFor({ quote, fix }: Remark, run: Line[]): string | undefined {
  if (fix === null || fix.length > suggestionChars) return undefined;
  const code = textOf(run);
  const quoted = linesOf(quote);
  const lost = indentOf(code).slice(indentOf(quoted[0] ?? "").length);
  const isWhole = linesOf(code).every((line, index) => line === lost + quoted[index]?.trimEnd());
  const lines = fix.trimEnd().split(/\r?\n/);
  const indent = indentOf(lines[0] ?? "") === indentOf(code) ? "" : lost;
  const suggestion = lines.map((line) => line && indent + line).join("\n");
  return isWhole && code.length <= quoteChars && suggestion !== code ? suggestion : undefined;
}

/** A path as a model gave it, and without a prefix that it may have added. */
export const spellingsOf = (path: string): string[] => [path.trim(), path.trim().replace(/^(\.|a|b)?\//, "")];

/** The file that a model means by this path. */
export function fileNamed(given: string, files: ChangedFile[]): ChangedFile | undefined {
  // The prompt shows a path made plain, so that is how an odd one comes back.
  const named = (path: string) =>
    files.find((file) => file.path === path) ?? files.find((file) => pathsOf(file).map(plainLine).includes(path));
  return spellingsOf(given).map(named).find(Boolean);
}

/** Of a citation, only the place or the symbol is kept: the code is fetched from the file. */
const requestIn = (cited: string) =>
  /^[^\n`]{1,200}?:\d+(-\d+)?|^(callers of )?[\w$./:-]{1,200}$/.exec(cited.trim())?.[0] ?? [];

/** What a remark says, if it says how the code fails. */
export function contentOf({ severity, title, failure, evidence }: Remark) {
  const detail = clip(collapseSpaces(failure), 450);
  if (!detail) return undefined;
  return {
    severity,
    title: clip(collapseSpaces(title) || detail, 120),
    detail,
    evidence: evidence?.flatMap(requestIn),
  };
}

/** A remark that quotes code which is really in the diff. */
export function locateRemark(remark: Remark, files: ChangedFile[]): Claim | undefined {
  const file = fileNamed(remark.path, files);
  const found = file && locateQuote(file, remark.quote, remark.line);
  const content = contentOf(remark);
  if (!found || !content) return undefined;
  return { path: file.path, ...found.place, ...content, suggestion: found.run && suggestionFor(remark, found.run) };
}

/** Follows a finding to where its code is now. A suggestion survives only while the lines it replaces are the same. */
export function relocateFinding(finding: Finding, file: ChangedFile, quote = finding.quote ?? ""): Finding {
  const found = locateQuote(file, quote, finding.line);
  const isIntact = found?.run && textOf(found.run) === finding.quote;
  return { ...finding, path: file.path, ...found?.place, suggestion: isIntact ? finding.suggestion : undefined };
}
