import { addedLines, type ChangedFile } from "../core/change.js";
import type { Place } from "../core/finding.js";
import { isRepositoryPath } from "../core/sandbox.js";
import type { RoundContext } from "./context.js";
import { baseLines, contentOf, locateInText, locationOf, spellingsOf, type Claim, type Remark } from "./quotes.js";

// Code that a change breaks outside its hunks. GitHub takes a thread only inside a hunk, so the finding is put on the
// changed lines that cause it, and names the broken code in `breaks`.

/** Files at the head, by path. Null for one that the reader failed on. */
export type Texts = Map<string, string | null>;

const mostFiles = 20;

/** The files of these places, scrubbed, since a quote from them is stored and may be posted. */
export async function readPlaces({ reader, budget }: RoundContext, places: Place[]): Promise<Texts> {
  const paths = [...new Set(places.flatMap(({ path }) => spellingsOf(path)))]
    .filter(isRepositoryPath)
    .slice(0, mostFiles);
  if (paths.length === 0) return new Map();
  try {
    const texts = [...(await reader.read(paths))];
    return new Map(await Promise.all(texts.map(async ([path, text]) => [path, await budget.scrub(text)] as const)));
  } catch {
    return new Map(paths.map((path) => [path, null]));
  }
}

/** Where the head has this quote. A file that could not be read gets the benefit of the doubt, but no quote. */
export function locateAtHead(place: Place, texts: Texts): Place | undefined {
  const path = spellingsOf(place.path).find((spelling) => texts.has(spelling));
  if (path === undefined) return undefined;
  const text = texts.get(path);
  return typeof text === "string" ? locateInText({ ...place, path }, text) : { path, line: Math.max(1, place.line) };
}

const namesIn = (text: string) => new Set(text.match(/[\p{L}_$][\p{L}\d_$]{2,}/gu));

/** The changed line that shares most names with the remark, until the verifier names the cause. */
function guessCause({ quote, title, failure }: Remark, breaks: Place, files: ChangedFile[]) {
  const [quoted, said] = [namesIn(quote), namesIn(`${title} ${failure}`)];
  const candidates = files.flatMap((file) =>
    [...addedLines(file), ...file.hunks.flatMap(baseLines).filter(({ removed }) => removed)]
      .filter(({ text }) => text.trim())
      .map((line) => {
        const shared = [...namesIn(line.text)].reduce((sum, name) => sum + +quoted.has(name) + +said.has(name), 0);
        const nearness = file.path === breaks.path ? 1 + 1 / (1 + Math.abs(line.line - breaks.line)) : 0;
        return { path: file.path, line, score: shared + nearness };
      }),
  );
  const [best] = candidates.sort((a, b) => b.score - a.score);
  // A rename alone changes no line.
  return best ? { path: best.path, ...locationOf([best.line]) } : files[0] && { path: files[0].path, line: 1 };
}

/** A remark that quotes code which is at the head, but not in the diff. */
export function locateOutside(remark: Remark, files: ChangedFile[], texts: Texts): Claim | undefined {
  const breaks = locateAtHead(remark, texts);
  const cause = breaks && guessCause(remark, breaks, files);
  const content = contentOf(remark);
  return cause && content && { ...cause, ...content, breaks, isOutside: true };
}
