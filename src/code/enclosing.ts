import type { DiffLine } from "./edits.js";
import { codeOf, mentionsIn } from "./lexical.js";
import { around, lengthOf, numbersIn, type Range, type Source } from "./source.js";
import type { Definition } from "./syntax.js";

const mostHeaderLines = 8;
const mostVariables = 6;
const mostMentions = 8;
/** Outside a function, the lines further off are about something else. */
const reachOutside = 8;
const reachUnparsed = 20;

const headerOf = ({ start, line, headerEnd }: Definition): Range => ({
  start: Math.max(start, line - 2),
  end: Math.min(headerEnd, line + mostHeaderLines),
});

/**
 * The function that holds this line. Of one that is too long, the lines within `reach`, more of them before than after,
 * as that is where values come from. The first lines of the definitions around it come too.
 */
export function enclosing(source: Source, line: number, reach: number): Range[] {
  const definitions = around(source, line);
  const functions = definitions.filter(({ kind }) => kind === "function");
  const headers = definitions.map((it) =>
    it.kind === "function" && it.name ? headerOf(it) : { start: it.line, end: it.line },
  );
  const whole = functions.find((it) => lengthOf(it) <= 2 * reach);
  // A short callback says little without the function that passes it.
  if (whole && (whole.name || whole === functions[0])) return [...headers, whole];
  const scope = functions[0] ?? definitions.at(-1) ?? { start: 1, end: source.lines.length };
  const before =
    functions.length > 0 ? reach : Math.min(reach, source.definitions.length > 0 ? reachOutside : reachUnparsed);
  const after = Math.ceil(before * 0.7);
  return [...headers, { start: Math.max(scope.start, line - before), end: Math.min(scope.end, line + after) }];
}

/** Rust keeps tests in the file that they test. */
export const isTestCase = ({ lines }: Source, { start }: Definition): boolean =>
  lines.slice(Math.max(0, start - 4), start).some((line) => /^\s*#\[(\w+::)?test\b/.test(line));

/** Where the edited functions set and read the variables that the edits name, however far off that is. */
function otherMentions(source: Source, edits: DiffLine[]): number[] {
  const wanted = new Map<Definition, Set<string>>();
  for (const { line, code } of edits) {
    const holder = around(source, line).find(({ kind }) => kind === "function");
    if (!holder || isTestCase(source, holder)) continue;
    const variables = mentionsIn(code).filter(
      (it) => it.isAssigned || (!it.isCall && it.receiver === undefined && /^[a-z]/.test(it.name)),
    );
    wanted.set(holder, new Set([...(wanted.get(holder) ?? []), ...variables.map(({ name }) => name)]));
  }
  return [...wanted].flatMap(([holder, names]) => {
    const lines = numbersIn(holder).map((line) => ({
      line,
      words: codeOf(source.path, source.lines[line - 1] ?? "").split(/\W+/),
    }));
    const mentions = [...names]
      .slice(0, mostVariables)
      .map((name) => lines.filter(({ words }) => words.includes(name)));
    return mentions
      .filter(({ length }) => length <= mostMentions)
      .flat()
      .map(({ line }) => line);
  });
}

/** The numbers of the lines around these edits. A definition that is added or removed whole needs none. */
export function linesAround(source: Source, edits: DiffLine[], reach: number): Set<number> {
  const added = new Set(edits.filter(({ sign }) => sign === "+").map(({ line }) => line));
  const removed = new Set(edits.filter(({ sign }) => sign === "-").map(({ line }) => line));
  // With no outline, a long addition is taken for a new definition.
  if (source.definitions.length === 0 && removed.size === 0 && added.size > 10) return new Set();
  const isNew = (it: Definition) => added.has(it.line) && added.has(it.end) && !removed.has(it.start);
  const lines = [...new Set([...added, ...removed])].flatMap((line) => {
    const holder = around(source, line).find(({ kind }) => kind === "function");
    const standsAlone =
      holder && (isNew(holder) || isTestCase(source, holder) || (line === holder.start && !added.has(line)));
    return enclosing(source, line, standsAlone ? 0 : reach).flatMap(numbersIn);
  });
  return new Set([...lines, ...(reach > 0 ? otherMentions(source, edits) : [])]);
}
