import { clip } from "../text/words.js";
import { longestLine } from "./lexical.js";
import type { Source } from "./source.js";

/** It may be part of a key that has no header, which no scanner knows. */
const encoded = /^\W{0,80}[A-Za-z\d][A-Za-z\d+/=]{59,}(\\n)?\W{0,80}$/;

/**
 * The file's lines, fit to be shown. It is scanned whole, since an excerpt can begin in the middle of a private key.
 * Calls made together are scanned together.
 */
export async function scrubbed(
  { lines }: Pick<Source, "lines">,
  scrub: (text: string) => Promise<string>,
): Promise<string[]> {
  const clean = (await scrub(lines.join("\n"))).split("\n");
  // A secret of several lines comes back as one, and the lines after it must keep their numbers.
  const kept = new Set(clean.length === lines.length ? [] : clean);
  const aligned = kept.size === 0 ? clean : lines.map((line) => (kept.has(line) ? line : "[redacted]"));
  return aligned.map((line) => (encoded.test(line) ? "(encoded data)" : clip(line, longestLine)));
}
