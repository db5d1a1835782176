import type { ChangedFile } from "../core/change.js";
import { diffLines, editsOf } from "./edits.js";
import { declaredIn, isDistinctive, mentionsIn, type Mention } from "./lexical.js";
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

function weightOf({ name, isCall, receiver }: Mention): number {
  if (isCall) return /^[A-Z][a-z]/.test(name) ? 0.7 : 1;
  return /^[A-Z\d_]+$/.test(name) ? 0.6 : receiver === undefined ? 0.45 : 0.35;
}

export function usedBy(file: ChangedFile, from: Source): Used[] {
  const mentions = diffLines(file).flatMap(({ sign, code }) => mentionsIn(code).map((it) => ({ ...it, sign })));
  const namesWith = (wanted: string) => new Set(mentions.filter(({ sign }) => sign === wanted).map(({ name }) => name));
  const [added, removed] = [namesWith("+"), namesWith("-")];
  const used = new Map<string, Used>();
  for (const mention of mentions) {
    const { name, sign } = mention;
    const share = sign === " " ? 0.3 : added.has(name) && removed.has(name) ? 0.6 : sign === "+" ? 1 : 0.8;
    const weight = weightOf(mention) * share;
    if (weight > (used.get(name)?.weight ?? 0.15)) used.set(name, { ...mention, from, weight });
  }
  return [...used.values()];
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
  return [...new Map(all.toSorted((a, b) => a.weight - b.weight).map((it) => [it.name, it])).values()];
}
