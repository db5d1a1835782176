import type { Reader } from "../core/change.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";
import type { Budget } from "./types.js";

export const mostRequests = 4;
const mostChars = 8000;
const mostHits = 15;

/** `name` is a path, or else a symbol. */
function parse(text: string) {
  const [, name = text, first, last] = /^(.+?):(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  const margin = last ? 0 : 30;
  const from = Math.max(1, Number(first ?? 1) - margin);
  return { text, name: name.replace(/^\.\//, ""), from, to: Number(last ?? first ?? Infinity) + margin };
}

function excerpt(content: string, { from, to }: { from: number; to: number }): string {
  const lines = content.split(/\r?\n/);
  const shown: string[] = [];
  let size = 0;
  for (const line of lines.slice(from - 1, to)) {
    if (size > mostChars) break;
    shown.push(`${from + shown.length} ${clip(line, 400)}`);
    size += Math.min(line.length, 400) + 5;
  }
  return [...shown, `(the file has ${lines.length} lines)`].join("\n");
}

/** A line from the middle of a private key, which no scanner knows by itself. */
const keyLine = /^\W{0,80}[A-Za-z0-9+/=]{40,}(\\n)?\W{0,80}$/;

async function searchFor(reader: Reader, budget: Budget, symbol: string): Promise<string> {
  const hits = await reader.search(symbol, mostHits);
  if (hits.length === 0) return "(no readable file has this path, and no line holds this text)";
  // Scanned before it is cut, since half a secret is not recognised.
  const lines = await Promise.all(
    hits.map(async ({ path, line, text }) => {
      const shown = keyLine.test(text) ? "(encoded data)" : await budget.scrub(text.trim());
      return `${path}:${line} ${clip(shown, 200)}`;
    }),
  );
  return [...lines, ...(hits.length === mostHits ? ["(there may be more)"] : [])].join("\n");
}

/** Serves paths, ranges and symbols from the head, fenced. It is incomplete only where the reader failed. */
export async function lookUp({ reader, budget }: { reader: Reader; budget: Budget }, wanted: string[]) {
  const requests = wanted.map((text) => parse(clip(text, 300)));
  const reading = (async () => reader.read([...new Set(requests.map(({ name }) => name))]))();
  const results = await Promise.allSettled(
    requests.map(async (request) => {
      const content = (await reading).get(request.name);
      // Scanned whole, since an excerpt can begin in the middle of a private key.
      return content === undefined
        ? searchFor(reader, budget, request.name)
        : excerpt(await budget.scrub(content), request);
    }),
  );
  const sections = results.map(
    (result, index) => `# ${requests[index]?.text}\n${result.status === "fulfilled" ? result.value : "(unavailable)"}`,
  );
  return { text: fence(sections.join("\n")), complete: results.every(({ status }) => status === "fulfilled") };
}
