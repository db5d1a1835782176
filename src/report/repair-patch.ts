import { formatPatch } from "diff";
import { canAnchor, headLines, type ChangedFile, type Hunk } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import type { Repairs } from "../core/repair.js";

export interface Suggestion {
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
  const names = (path: string) => ({
    oldFileName: `a/${path}`,
    newFileName: `b/${path}`,
    oldHeader: undefined,
    newHeader: undefined,
  });
  return paths.map((path) => formatPatch({ ...names(path), isGit: true, hunks: hunksOf(repairs, path) })).join("");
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
  const fits = ({ line, endLine, text }: Suggestion) =>
    canAnchor(files, path, line, endLine) && text.length < longestSuggestion;
  const found = hunksOf(repairs, path).map((hunk) => suggestionsFor(path, hunk).find(fits));
  return found.every((suggestion) => suggestion !== undefined) ? found : undefined;
}

/** A fix must be applied whole, so where one of its files cannot take suggestions, all of its files go into the patch. */
export function deliveryOf(
  repairs: Repairs,
  files: ChangedFile[],
): { suggestions: Suggestion[]; unanchored: string[] } {
  const paths = [...repairs.patch.keys()];
  const byPath = new Map(paths.map((path) => [path, anchored(repairs, path, files)]));
  const unanchored = new Set(paths.filter((path) => !byPath.get(path)));
  // A set's iteration also visits what is added on the way.
  for (const path of unanchored) {
    const sharing = repairs.repairs.flatMap(({ fix }) => (fix?.patch.has(path) ? [...fix.patch.keys()] : []));
    sharing.forEach((other) => unanchored.add(other));
  }
  const suggestions = paths.flatMap((path) => (unanchored.has(path) ? [] : (byPath.get(path) ?? [])));
  return suggestions.length > mostSuggestions
    ? { suggestions: [], unanchored: paths }
    : { suggestions, unanchored: [...unanchored] };
}
