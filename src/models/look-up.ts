import { enclosing } from "../code/enclosing.js";
import { findDefinitions, findUses, type Place } from "../code/symbols.js";
import { parseRequest, type Request } from "../code/request.js";
import { scrubbed } from "../code/scrub.js";
import { fullName, functionAt, numbersIn, parseAll, readSources, type Range, type Source } from "../code/source.js";
import type { Hit, Reader } from "../core/change.js";
import { fence, plainLine } from "../text/escape.js";
import { clip, listSome } from "../text/words.js";
import { lineKey } from "./prompt.js";
import type { Budget } from "./types.js";

export const mostRequests = 4;
/** What can be asked for, in the words of a prompt. */
export const lookUpForms = `path:10-90, a symbol or "callers of symbol"`;

/** For one request. A range that was asked for by its numbers may be longer. */
const mostChars = { range: 24_000, other: 8000, outline: 3000 };
const mostHits = 12;
const mostExcerpts = 6;

/** Lines of one file, or a remark. */
type Piece = string | { source: Source; ranges: Range[]; title?: string };

function outlineOf({ definitions }: Source, from: number): string {
  const entries = definitions
    .filter(({ name, kind, isLocal, end }) => name && kind !== "value" && !isLocal && end >= from)
    .map(({ name, start, end }) => `${name} ${start}-${end}`);
  let chars = 0;
  return listSome(entries, entries.filter(({ length }) => (chars += length + 2) <= mostChars.outline).length);
}

const listed = (hits: Hit[]) =>
  listSome(
    hits.map(({ path, line }) => `${path}:${line}`),
    mostHits,
  );

/** The first of these lines with a few around each, and where the others are. */
async function excerptsAt(reader: Reader, hits: Hit[], margin: number): Promise<Piece[]> {
  const first = hits.slice(0, mostExcerpts);
  const sources = await readSources(
    reader,
    first.map(({ path }) => path),
  );
  const pieces = first.flatMap(({ path, line }): Piece[] => {
    const source = sources.get(path);
    if (!source) return [];
    const caller = functionAt(source, line);
    const range = {
      start: Math.max(caller?.start ?? 1, line - margin),
      end: Math.min(caller?.end ?? Infinity, line + margin),
    };
    return [{ source, ranges: [range], title: caller ? `${path}, in ${fullName(caller)}` : path }];
  });
  return hits.length > first.length ? [...pieces, `(also at ${listed(hits.slice(first.length))})`] : pieces;
}

const pieceOf = ({ source, definition }: Place): Piece => ({ source, ranges: [definition], title: source.path });

async function serve(
  reader: Reader,
  request: Request,
  files: Map<string, Source>,
  search: () => Promise<Hit[]>,
): Promise<Piece[]> {
  const { text, range, line, name } = request;
  const whole = files.get(text);
  if (whole) return [{ source: whole, ranges: [{ start: 1, end: Infinity }] }];
  const source = files.get(request.path ?? "");
  if (source && range) return [{ source, ranges: [range] }];
  if (source && line)
    return [{ source, ranges: [...enclosing(source, line, 40), { start: line - 10, end: line + 10 }] }];

  if (name) {
    const symbol = { ...request, name };
    const { places, others } = request.wantsUses
      ? { places: [], others: [] }
      : await findDefinitions(reader, symbol, source, search);
    const definitions = [...places.map(pieceOf), ...(others.length > 0 ? [`(also defined at ${listed(others)})`] : [])];
    if (source && places[0]?.source === source) return definitions;
    const uses = findUses(symbol, await search(), places);
    if (places.length > 0 && uses.length > mostHits)
      return [...definitions, `(the name is on ${uses.length} more lines)`];
    // Whoever names a symbol may be after its callers, and a second request costs a whole call.
    if (uses.length + places.length > 0)
      return [...definitions, ...(await excerptsAt(reader, uses, places.length > 0 ? 2 : 5))];
  }
  if (source) return [`(not found in this file, which defines: ${outlineOf(source, 1) || "nothing known"})`];
  const hits = await reader.search(text, mostExcerpts + mostHits + 1);
  return hits.length > 0
    ? excerptsAt(reader, hits, 1)
    : ["(no readable file has this path, and no line holds this text)"];
}

/** Numbers the lines. Where they do not fit, it says what is left and how to ask for it. */
function render(pieces: Piece[], texts: Map<Source, string[]>, room: number, shown: Set<string>): string[] {
  return pieces.flatMap((piece) => {
    if (typeof piece === "string") return [piece];
    const { source, ranges, title } = piece;
    const {
      path,
      lines: { length },
    } = source;
    const numbers = ranges.flatMap(({ start, end }) =>
      numbersIn({ start: Math.max(1, start), end: Math.min(end, length) }),
    );
    const asked = [...new Set(numbers)].sort((a, b) => a - b);
    const fresh = asked.filter((line) => !shown.has(lineKey(path, line)));
    const printed: string[] = [];
    for (const line of fresh) {
      if (room <= 0) break;
      const text = `${line} ${texts.get(source)?.[line - 1] ?? ""}`;
      room -= text.length;
      printed.push(text);
      shown.add(lineKey(path, line));
    }
    const next = fresh[printed.length];
    const outline =
      next &&
      printed.length > 0 &&
      outlineOf(
        { ...source, definitions: source.definitions.filter(({ start }) => start <= (fresh.at(-1) ?? 0)) },
        next,
      );
    return [
      title && `## ${plainLine(title)}`,
      ...printed,
      fresh.length < asked.length && "(the lines left out are shown above)",
      next &&
        `(for the rest, ask for ${path}:${next}-${fresh.at(-1)}${outline ? `, or a part of it: ${outline}` : ""})`,
      !title && `(the file has ${length} lines)`,
    ].filter((text): text is string => Boolean(text));
  });
}

/**
 * Serves ranges, definitions and uses from the head, fenced. It is incomplete only where the reader failed.
 * The lines in `shown` are left out, and those served are added to it.
 */
export async function lookUp(
  { reader, budget }: { reader: Reader; budget: Budget },
  wanted: string[],
  shown = new Set<string>(),
) {
  const requests = wanted.map((text) => parseRequest(clip(text, 300)));
  const paths = new Set(
    requests.flatMap(({ text, path, line, range }) => (path && (line ?? range) ? [path] : [text, path ?? text])),
  );
  const reading = (async () => parseAll(await reader.read([...paths])))();
  let searching: Promise<Hit[]> | undefined;
  const search = () => (searching ??= reader.usesOf(requests.flatMap(({ name }) => name ?? [])));
  const found = await Promise.all(
    requests
      .map(async (request) => serve(reader, request, await reading, search))
      .map((it) => it.catch(() => undefined)),
  );

  const sources = new Set(
    found.flatMap((pieces = []) => pieces.flatMap((piece) => (typeof piece === "string" ? [] : piece.source))),
  );
  const texts = await Promise.all(
    [...sources].map(async (source) => [source, await scrubbed(source, budget.scrub)] as const),
  ).then(
    (all) => new Map(all),
    () => undefined,
  );
  const sections = found.flatMap((pieces, index) => {
    const room = requests[index]?.range ? mostChars.range : mostChars.other;
    return [
      `# ${clip(wanted[index] ?? "", 300)}`,
      ...(pieces && texts ? render(pieces, texts, room, shown) : ["(unavailable)"]),
    ];
  });
  return { text: fence(sections.join("\n")), complete: Boolean(texts) && found.every(Boolean) };
}
