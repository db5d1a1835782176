import { languageOf } from "../code/languages.js";
import type { Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import type { Overlay } from "../core/sandbox.js";
import { withoutComments } from "../oracles/languages.js";

/** The languages in which a function can give its own text. In JSX a comment between tags would be text. */
const takesCommentsInPlace = (path: string, text: string) =>
  /\.([cm]?ts|py)$/.test(path) || (/\.[cm]?js$/.test(path) && !/<\/|\/>/.test(text));

/** The lines of `other` that `text` lacks, by the index of the line of `text` that has taken their place. */
function missingLines(text: string, other: string): Map<number, string[]> {
  const missing = new Map<number, string[]>();
  for (const { newStart, lines } of diffTexts(other, text)) {
    let at = newStart - 1;
    for (const line of lines) {
      if (line.startsWith("-")) missing.set(at, [...(missing.get(at) ?? []), line.slice(1)]);
      else if (!line.startsWith("\\")) at++;
    }
  }
  return missing;
}

/** Each run of lines that is tried in place takes a pass over the file. */
const mostInPlace = 50;

/** `text` with the lines that only `other` has, as comments: at its end, and where they differ if that alters no code. */
export function withLinesOf(path: string, text: string, other: string, comment: string): string {
  const asComments = (some: string[]) => some.map((line) => `${comment} | ${line.trim()} |`);
  const codeIn = (some: string[]) => withoutComments(path, some.join("\n")).replace(/\s+/g, "");
  let lines = text.split("\n");
  const own = new Set(lines);
  if (takesCommentsInPlace(path, text)) {
    const code = codeIn(lines);
    for (const [at, missing] of [...missingLines(text, other)].slice(0, mostInPlace).reverse()) {
      // A first line may have to stay first, and a backslash joins two lines.
      if (at <= 0 || /\\\s*$/.test(lines[at - 1] ?? "")) continue;
      const tried = lines.toSpliced(at, 0, ...asComments(missing));
      if (codeIn(tried) === code) lines = tried;
    }
  }
  return [...lines, ...asComments(["", ...other.split("\n").filter((line) => !own.has(line))]), ""].join("\n");
}

/**
 * Both versions, each with the lines that only the other has, as comments. They behave as before, but a test that
 * searches or hashes the source, or a function's text, no longer gives the same two results.
 */
export async function disguise(reader: Reader, good: Overlay): Promise<{ head: Overlay; good: Overlay }> {
  const texts = await reader.read([...good.keys()], { utf8: true });
  const sides = { head: new Map<string, string>(), good: new Map(good) };
  for (const [path, headText] of texts) {
    const [goodText, comment] = [good.get(path), languageOf(path)?.lineComment];
    if (!goodText || !comment) continue;
    sides.head.set(path, withLinesOf(path, headText, goodText, comment));
    sides.good.set(path, withLinesOf(path, goodText, headText, comment));
  }
  return sides;
}
