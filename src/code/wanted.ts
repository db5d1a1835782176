import type { ChangedFile } from "../core/change.js";
import { diffLines, editsOf } from "./edits.js";
import { codeOf, declaredIn, isDistinctive, mentionsIn, type Mention } from "./lexical.js";
import { around, type Source } from "./source.js";
import type { Definition } from "./syntax.js";

// The names that a reviewer of a change would look up. A weight of 1 is a function that a changed line starts to call.

/** A name whose definition is wanted. */
export interface Used extends Mention {
  from: Source;
  weight: number;
}

/** A name whose users are wanted. It has no definition where the change removed it, or only assigns to it. */
export interface Changed {
  name: string;
  path: string;
  weight: number;
  definition?: Definition;
  isRemoved?: boolean;
}

/** Below this, code is more likely to distract than to help. */
export const leastWeight = 0.2;

const oncePerName = <T extends { name: string; weight: number }>(items: T[]): T[] => [
  ...new Map(items.toSorted((a, b) => a.weight - b.weight).map((it) => [it.name, it])).values(),
];

function weightOf({ name, isCall, receiver }: Mention): number {
  if (isCall) return /^[A-Z][a-z]/.test(name) ? 0.7 : 1;
  return /^[A-Z\d_]+$/.test(name) ? 0.6 : receiver === undefined ? 0.45 : 0.35;
}

/** The lines of these functions that give a value to one of these variables. */
function assignmentsOf({ path, lines }: Source, functions: Definition[], names: Set<string>): string[] {
  return functions
    .flatMap(({ start, end }) => lines.slice(start - 1, end).map((line) => codeOf(path, line)))
    .filter((code) => mentionsIn(code).some((it) => it.isAssigned && it.receiver === undefined && names.has(it.name)));
}

export function usedBy(file: ChangedFile, from: Source): Used[] {
  const lines = diffLines(file);
  const outermost = (line: number) => around(from, line).find(({ kind }) => kind === "function");
  const functions = [...new Set(editsOf(file).flatMap(({ line }) => outermost(line) ?? []))];
  const mentionsWith = (wanted: string) => lines.flatMap(({ sign, code }) => (sign === wanted ? mentionsIn(code) : []));
  const [added, removed] = [mentionsWith("+"), mentionsWith("-")];
  const [addedNames, removedNames] = [new Set(added.map(({ name }) => name)), new Set(removed.map(({ name }) => name))];
  const beside = lines.filter(
    ({ sign, line }) => sign === " " && functions.some((it) => it.start <= line && line <= it.end),
  );
  const nearby = [...beside.map(({ code }) => code), ...assignmentsOf(from, functions, addedNames)];

  const weighed = (share: number) => (mention: Mention) => ({ ...mention, from, weight: weightOf(mention) * share });
  const all = [
    ...nearby.flatMap(mentionsIn).map(weighed(0.35)),
    // What the change stops using, such as a guard that was passed by name, matters as much as a call.
    ...removed.map((it) => (addedNames.has(it.name) ? weighed(0.6)(it) : { ...it, from, weight: 0.7 })),
    ...added.map((it) => weighed(removedNames.has(it.name) ? 0.6 : 1)(it)),
  ];
  return oncePerName(all.filter(({ weight }) => weight >= leastWeight));
}

export function changedBy(file: ChangedFile, source: Source | undefined): Changed[] {
  const { path } = file;
  const edits = editsOf(file);
  const declaredWith = (wanted: string) =>
    new Set(edits.flatMap(({ sign, code }) => (sign === wanted && declaredIn(code)) || []));
  const [added, removed] = [declaredWith("+"), declaredWith("-")];
  const remaining = new Set(source?.definitions.map(({ name }) => name));
  const gone = [...removed].filter((name) => !added.has(name) && !remaining.has(name));

  const edited = edits.flatMap(({ line, code, sign }): Changed[] => {
    const holders = source ? around(source, line).filter(({ name, isLocal }) => name && !isLocal) : [];
    const definition = holders.at(-1);
    const fields = mentionsIn(code).filter(
      (it) => it.isAssigned && it.receiver !== undefined && isDistinctive(it.name),
    );
    const assigned = fields.map(({ name }) => ({ name, path, weight: 0.5 }));
    if (!definition || (sign === "-" && line === definition.start && !removed.has(definition.name))) return assigned;
    // What is new has its callers in the diff.
    if (added.has(definition.name) && !removed.has(definition.name)) return assigned;
    const isContract = line <= definition.headerEnd || /\b(return|throw|raise)\b/.test(code);
    // To call a constructor is to name its class.
    const isConstructor = /^(constructor|__init__|initialize|__construct)$/.test(definition.name);
    const name = (isConstructor && definition.owner) || definition.name;
    return [...assigned, { name, path, definition, weight: definition.kind === "type" ? 0.4 : isContract ? 1 : 0.7 }];
  });
  const all = [...gone.map((name) => ({ name, path, weight: 2, isRemoved: true })), ...edited];
  return oncePerName(all);
}
