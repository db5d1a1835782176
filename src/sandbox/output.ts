const keptCharacters = 64_000;
/** Of a longer line, this much is kept at each end. */
const lineEnd = 4000;
const mostMatches = 5000;

const isBreak = (character: string) => /[\s"',]/.test(character);

/** Drops the words that the cut divides: half a secret is one that no scanner would know to redact. */
function joinEnds(head: string, tail: string): string {
  const from = tail.split("").findIndex(isBreak);
  return `${head.slice(0, head.split("").findLastIndex(isBreak) + 1)}[a long line is cut here]${from < 0 ? "" : tail.slice(from)}`;
}

/** Keeps the last lines of a command's output in bounded memory, and from all of it the lines that match `watch`. */
export function collectOutput(watch?: RegExp) {
  const matches: string[] = [];
  let lines = "";
  let head: string | undefined;
  let tail = "";

  function endLine(ending: string) {
    const line = head === undefined ? tail : joinEnds(head, tail);
    if (matches.length < mostMatches && watch?.test(line)) matches.push(line);
    lines += line + ending;
    [head, tail] = [undefined, ""];
  }

  return {
    add(text: string): void {
      for (const [index, part] of text.split("\n").entries()) {
        if (index > 0) endLine("\n");
        tail += part;
        if (tail.length <= 2 * lineEnd) continue;
        head ??= tail.slice(0, lineEnd);
        tail = tail.slice(-lineEnd);
      }
      if (lines.length > 2 * keptCharacters) lines = lines.slice(-keptCharacters - 1);
    },
    end(): { output: string; matches: string[] } {
      endLine("");
      const output = lines.length <= keptCharacters ? lines : lines.slice(-keptCharacters).replace(/^[^\n]*\n/, "");
      return { output, matches };
    },
  };
}
