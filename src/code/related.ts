import { setTimeout as sleep } from "node:timers/promises";
import type { ChangedFile, Hit, Reader } from "../core/change.js";
import { kindOf } from "../triage/paths.js";
import { editsOf, isEdited } from "./edits.js";
import { isTestCase } from "./enclosing.js";
import { languageOf } from "./languages.js";
import { codeOf, declares, isDistinctive, isImport, isListItem } from "./lexical.js";
import { importedPaths, moduleName, nearness, testShare } from "./nearness.js";
import { around, fullName, functionAt, lengthOf, parseAll, readSources, type Range, type Source } from "./source.js";
import type { Definition } from "./syntax.js";
import { changedBy, leastWeight, usedBy, type Changed, type Used } from "./wanted.js";

// Finds the code outside the hunks that bears on a change. Names are matched, not resolved, so each match is weighed.

export interface Related extends Range {
  source: Source;
  kind: "definition" | "use";
  /** Why it is shown. Empty for a definition. */
  note: string;
  weight: number;
}

const most = { changedFiles: 20, used: 40, changed: 12, filesForDefinitions: 12, filesForUses: 8, usesOfOne: 4 };
/** How long a first prompt waits for the search: less where the repository has to be downloaded first. */
const searchMs = { remote: 3000, local: 15_000 };
/** With more files than this, a plain word such as `get` names many things. */
const commonIn = 8;
const longestType = 30;

type Hits = (name: string) => (Hit & { code: string })[];

const heaviest = <T extends { weight: number }>(items: T[], count: number): T[] =>
  items.toSorted((a, b) => b.weight - a.weight).slice(0, count);
const pathsIn = (hits: { path: string }[]) => [...new Set(hits.map(({ path }) => path))];
const isOwn = ({ receiver }: Used) => /^(self|Self|this|cls|super)$/.test(receiver ?? "");
const sameFamily = (a: string, b: string) => languageOf(a)?.family === languageOf(b)?.family;

/** Where the repository is too large or too slow to search, the changed files and what they import stand in for it. */
async function search(reader: Reader, names: string[], changed: Source[], extensions: string[]): Promise<Hits> {
  const late = sleep(reader.prefetch ? searchMs.remote : searchMs.local, undefined, { ref: false });
  let hits = await Promise.race([reader.usesOf(names, extensions), late]).catch(() => undefined);
  if (!hits) {
    const texts = await reader.read([...pathsIn(changed), ...changed.flatMap(importedPaths)].slice(0, 100));
    hits = [...texts].flatMap(([path, all]) => all.split("\n").map((text, index) => ({ path, line: index + 1, text })));
  }
  const byName = new Map<string, ReturnType<Hits>>(names.map((name) => [name, []]));
  for (const hit of hits.toSorted((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))) {
    const code = codeOf(hit.path, hit.text);
    for (const word of new Set(code.split(/\W+/))) byName.get(word)?.push({ ...hit, code });
  }
  return (name) => byName.get(name) ?? [];
}

/** The files that most likely hold the definition that is meant, each with the weight that it would have. */
function definers(used: Used, hits: Hits, imported: ReadonlySet<string>): { path: string; weight: number }[] {
  const { name, from, receiver, isCall } = used;
  const all = hits(name).filter(({ path }) => sameFamily(path, from.path));
  const spread = pathsIn(all).length;
  // A helper that the whole project uses needs no introduction.
  const weight = used.weight * (spread > 40 ? 0.3 : spread > 20 ? 0.6 : 1);
  const isMember = receiver !== undefined && !isOwn(used);
  const isClear = isDistinctive(name) || (spread <= commonIn && isCall);
  const own = from.definitions.filter((it) => it.name === name && !it.isBodiless);
  if (own.length > 0 && (!isMember || isClear)) return [{ path: from.path, weight }];

  const isImported = all.some(({ path, code }) => path === from.path && (isImport(code) || isListItem(code)));
  // A bare name in lower case that is neither called nor imported is a local variable.
  if (receiver === undefined && !isCall && !isImported && /^[a-z_]/.test(name)) return [];
  const others = all.filter(({ path }) => path !== from.path);
  const sure = others.filter(({ code }) => declares(code, name) === 2);
  const paths = pathsIn(sure.length > 0 ? sure : others.filter(({ code }) => declares(code, name)));
  const isNamed = (path: string) =>
    receiver
      ? moduleName(path).replace(/[-_]/g, "") === receiver.toLowerCase().replaceAll("_", "")
      : isImported && imported.has(path);
  const named = paths.filter(isNamed);
  const near = paths.filter((path) => imported.has(path));
  const isPlausible = isClear || (receiver === undefined && (isImported || /^[A-Z]/.test(name)));
  const likely = named.length > 0 ? named : !isPlausible ? [] : near.length > 0 ? near : paths;
  if (likely.length > 4) return [];
  const weighed = likely.map((path) => ({ path, weight: weight * nearness(from.path, path, imported) }));
  return heaviest(weighed, 2).map((it, index) => ({ ...it, weight: it.weight / (1 + index) }));
}

/** A definition with the short comment above it, which often states what the code cannot. */
function withComment({ path, lines }: Source, { start, end }: Range): Range {
  const isComment = (text = "") => text.trim() !== "" && codeOf(path, text).trim() === "";
  let first = start;
  while (start - first < 5 && isComment(lines[first - 2])) first--;
  return { start: start - first < 5 ? first : start, end };
}

function definitionsOf(used: Used, source: Source, weight: number): Related[] {
  const fits = (it: Definition) =>
    it.name === used.name &&
    !it.isBodiless &&
    (!it.isLocal || source.path === used.from.path) &&
    (it.kind !== "type" || lengthOf(it) <= longestType) &&
    // Only a constant or a call can name a member with nothing before it.
    (!it.owner || it.owner === it.name || used.receiver !== undefined || used.isCall || /^[A-Z]/.test(it.name));
  const all = source.definitions.filter(fits);
  const owned = all.filter(({ owner }) => owner && owner === used.receiver);
  const found = owned.length > 0 ? owned : all.filter((it, index) => it.kind !== "type" || index === 0);
  if (found.length > 3) return [];
  return found.map((it) => ({
    ...withComment(source, it),
    source,
    kind: "definition",
    note: "",
    weight: weight / found.length,
  }));
}

/** The lines that may use a changed name, the nearest first. */
function usersOf(changed: Changed, hits: Hits) {
  const { name, path, definition } = changed;
  const all = hits(name).filter((hit) => sameFamily(hit.path, path));
  const isCommon = !isDistinctive(name) && pathsIn(all).length > commonIn;
  // A file with a function of its own by this name means that one.
  const rivals = new Set(
    pathsIn(
      definition?.owner
        ? []
        : all.filter((hit) => hit.path !== path && /^\S/.test(hit.code) && declares(hit.code, name) === 2),
    ),
  );
  const importers = new Set(pathsIn(all.filter(({ code }) => isImport(code))));
  return all
    .filter((hit) => {
      if (rivals.has(hit.path) || ((isImport(hit.code) || isListItem(hit.code)) && !changed.isRemoved)) return false;
      if (hit.path === path && definition && definition.start <= hit.line && hit.line <= definition.end) return false;
      if (isDistinctive(name)) return true;
      const isQualified =
        hit.code.includes(`${moduleName(path)}.${name}`) || hit.code.includes(`${definition?.owner}::${name}`);
      if (isQualified || (importers.has(hit.path) && !definition?.owner)) return true;
      return hit.code.includes(`${name}(`) && (hit.path === path || (!isCommon && !changed.isRemoved));
    })
    .map((hit) => ({ ...hit, weight: changed.weight * nearness(path, hit.path, importers) }));
}

function useOf(changed: Changed, source: Source, line: number, total: number): Omit<Related, "weight"> | undefined {
  const { name, definition, isRemoved } = changed;
  const twin = around(source, line).find((it) => it.name === name && it.line === line);
  if (twin) {
    const isOverride = twin.kind === "function" && twin.owner && definition?.owner;
    return isOverride ? { ...twin, source, kind: "use", note: `${fullName(twin)}, same method` } : undefined;
  }
  const caller = functionAt(source, line);
  // Outside any definition, a list of names is the middle of an import.
  if (around(source, line).length === 0 && !isRemoved && /^[\w\s,]+$/.test(source.lines[line - 1] ?? ""))
    return undefined;
  const scope = caller ?? { start: Math.max(1, line - 1), end: Math.min(source.lines.length, line + 1) };
  const range =
    lengthOf(scope) <= 14 ? scope : { start: Math.max(scope.start, line - 4), end: Math.min(scope.end, line + 5) };
  const note = `${caller ? `${fullName(caller)} ` : ""}${isRemoved ? "still " : ""}uses ${name}${total > 1 ? ` (1 of ${total})` : ""}`;
  return { start: range.start, end: range.end, source, kind: "use", note };
}

async function find(reader: Reader, files: ChangedFile[]): Promise<Related[]> {
  reader.prefetch?.();
  const sources = await readSources(reader, pathsIn(files.filter(({ status }) => status !== "removed")));
  const used = heaviest(
    files.flatMap((file) => {
      const source = sources.get(file.path);
      return source ? usedBy(file, source) : [];
    }),
    most.used,
  );
  const changed = heaviest(
    files.flatMap((file) => changedBy(file, sources.get(file.path))),
    most.changed,
  );
  const names = [...new Set([...used, ...changed].map(({ name }) => name))];
  if (names.length === 0) return [];
  const extensions = [...new Set(files.flatMap(({ path }) => languageOf(path)?.family ?? []))];
  const hits = await search(reader, names, [...sources.values()], extensions);

  const imports = new Map([...sources.values()].map((source) => [source, new Set(importedPaths(source))]));
  const places = used.flatMap((it) =>
    definers(it, hits, imports.get(it.from) ?? new Set()).map((place) => ({ ...place, used: it })),
  );
  const isInDiff = ({ path, line }: Hit) =>
    files.some(
      (file) =>
        file.path === path && file.hunks.some((hunk) => hunk.newStart <= line && line < hunk.newStart + hunk.newLines),
    );
  const users = changed.flatMap((it) => {
    const all = usersOf(it, hits).filter((hit) => !isInDiff(hit));
    // One of many callers says little.
    const share = it.isRemoved ? 1 : Math.min(1, Math.sqrt(6 / all.length));
    return heaviest(all, most.usesOfOne).map((hit, index) => ({
      ...hit,
      weight: (hit.weight * share) / (1 + index / 2),
      changed: it,
      total: all.length,
    }));
  });
  const best = (items: { path: string; weight: number }[], count: number) =>
    pathsIn(heaviest(items, Infinity).filter(({ path, weight }) => !sources.has(path) && weight >= leastWeight)).slice(
      0,
      count,
    );
  const more = await readSources(reader, [
    ...best(places, most.filesForDefinitions),
    ...best(users, most.filesForUses),
  ]);
  const sourceAt = (path: string) => sources.get(path) ?? more.get(path);
  return [
    ...places.flatMap(({ path, weight, used }) => {
      const source = sourceAt(path);
      return source ? definitionsOf(used, source, weight) : [];
    }),
    ...users.flatMap(({ path, line, weight, changed, total }) => {
      const source = sourceAt(path);
      const use = source && useOf(changed, source, line, total);
      const caller = source && functionAt(source, line);
      return use ? { ...use, weight: caller && isTestCase(source, caller) ? weight * testShare : weight } : [];
    }),
  ];
}

function worthSearching(changed: ChangedFile[]): ChangedFile[] {
  const files = changed
    .filter((file) => isEdited(file) && kindOf(file.path) === "source" && languageOf(file.path))
    .sort((a, b) => b.additions + b.deletions - a.additions - a.deletions || (a.path < b.path ? -1 : 1))
    .slice(0, most.changedFiles);
  return files.some((file) => editsOf(file).length > 0) ? files : [];
}

const found = new WeakMap<Reader, Map<string, Promise<Related[]>>>();

/** The definitions that these files' changed lines use, and the users of what they change. It never rejects. */
export function relatedTo(reader: Reader, changed: ChangedFile[]): Promise<Related[]> {
  const files = worthSearching(changed);
  if (files.length === 0) return Promise.resolve([]);
  const known = found.get(reader) ?? new Map<string, Promise<Related[]>>();
  const key = files.map((file) => file.key).join();
  const related = known.get(key) ?? find(reader, files).catch(() => []);
  found.set(reader, known.set(key, related));
  return related;
}

/** Starts the download and loads the grammars. It reads no file, so it can run before their texts have come. */
export function prepareContext(reader: Reader, changed: ChangedFile[]): void {
  const files = worthSearching(changed);
  if (files.length > 0) reader.prefetch?.();
  void parseAll(new Map(files.map(({ path }) => [path, ""])));
}
