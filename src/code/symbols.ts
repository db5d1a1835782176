import type { Hit, Reader } from "../core/change.js";
import { kindOf } from "../triage/paths.js";
import { languageOf } from "./languages.js";
import { codeOf, declares, isImport, isListItem } from "./lexical.js";
import { moduleName } from "./nearness.js";
import { readSources, type Source } from "./source.js";
import type { Definition } from "./syntax.js";

// Finds a symbol that was asked for by name.

interface Wanted {
  name: string;
  /** A class, a module or just a variable: it decides only between several definitions. */
  owner?: string;
  path?: string;
}

export interface Place {
  source: Source;
  definition: Definition;
}

const mostParsed = 8;
const mostShown = 3;

const codeIn = ({ path, text }: Hit) => codeOf(path, text);
const plain = (name: string) => name.toLowerCase().replace(/[-_]/g, "");

/** The lines with this name: the named file's first, then source before tests and the rest, and comments last. */
function ranked({ name, owner = "", path }: Wanted, hits: Hit[]): Hit[] {
  const hasName = (text: string) => text.split(/[^\w$]+/).some((word) => word === name || word === `$${name}`);
  const rankOf = (hit: Hit) =>
    (hit.path === path ? 4 : 0) +
    (kindOf(hit.path) === "source" ? 3 : 0) +
    (languageOf(hit.path) ? 2 : 0) +
    (plain(moduleName(hit.path)) === plain(owner) || (owner && hit.text.includes(owner)) ? 1 : 0) +
    (hasName(codeIn(hit)) && !isImport(codeIn(hit)) && !isListItem(codeIn(hit)) ? 8 : 0);
  return hits
    .filter(({ text }) => hasName(text))
    .map((hit) => ({ hit, rank: rankOf(hit) }))
    .sort(
      (a, b) =>
        b.rank - a.rank || (a.hit.path === b.hit.path ? a.hit.line - b.hit.line : a.hit.path < b.hit.path ? -1 : 1),
    )
    .map(({ hit }) => hit);
}

/** Those that pass the test, or all where none does. */
function prefer<T>(items: T[], test: (item: T) => unknown): T[] {
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}

function placesIn(sources: Source[], { name, owner }: Wanted): Place[] {
  const all = sources.flatMap((source) =>
    source.definitions.filter((it) => it.name === name).map((definition) => ({ source, definition })),
  );
  const owned = prefer(
    all,
    ({ source, definition }) => owner && (definition.owner ?? moduleName(source.path)) === owner,
  );
  return prefer(
    prefer(owned, ({ definition }) => !definition.isBodiless),
    ({ source }) => kindOf(source.path) === "source",
  );
}

/** `others` are further lines that seem to define it. The repository is searched only if `file` does not have it. */
export async function findDefinitions(
  reader: Reader,
  wanted: Wanted,
  file: Source | undefined,
  search: () => Promise<Hit[]>,
) {
  const own = placesIn(file ? [file] : [], wanted);
  const hits = own.length > 0 ? [] : ranked(wanted, await search());
  const [sure = [], possible = []] = [2, 1].map((level) =>
    hits.filter((hit) => declares(codeIn(hit), wanted.name) === level),
  );
  // Of many methods with one name, the one that is meant lies in the file that declares its class.
  const owners = wanted.owner && sure.length > mostParsed ? await reader.usesOf([wanted.owner]) : [];
  const homes = new Set(
    owners.filter((hit) => declares(codeIn(hit), wanted.owner ?? "") === 2).map(({ path }) => path),
  );
  const paths = new Set([...sure.filter(({ path }) => homes.has(path)), ...sure, ...possible].map(({ path }) => path));
  const sources = await readSources(reader, [...paths].slice(0, mostParsed));
  const parsed = [...paths].flatMap((path) => sources.get(path) ?? []);
  const places = own.length > 0 ? own : placesIn(parsed, wanted);
  const isExact = wanted.owner && places[0]?.definition.owner === wanted.owner;
  const others = [
    ...places
      .slice(mostShown)
      .map(({ source, definition }) => ({ path: source.path, line: definition.line, text: "" })),
    ...(isExact ? [] : sure.filter(({ path }) => !sources.has(path))),
  ];
  // Without a parser for its language, a definition is the lines from its first.
  const unparsed = sure.flatMap(({ path, line }): Place[] => {
    const source = sources.get(path);
    if (source?.definitions.length !== 0 || !["source", "test"].includes(kindOf(path))) return [];
    const lines = { start: line, line, headerEnd: line, end: line + 40 };
    return [
      { source, definition: { ...lines, name: wanted.name, kind: "function", isLocal: false, isBodiless: false } },
    ];
  });
  return { places: (places.length > 0 ? places : unparsed).slice(0, mostShown), others };
}

/** The lines with this name that lie outside these definitions. */
export const findUses = (wanted: Wanted, hits: Hit[], places: Place[]): Hit[] =>
  ranked(wanted, hits).filter(
    ({ path, line }) =>
      !places.some(
        ({ source, definition }) => source.path === path && definition.start <= line && line <= definition.end,
      ),
  );
