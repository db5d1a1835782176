import { setImmediate } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { LRUCache } from "lru-cache";
import type { Reader } from "../core/change.js";
import { digest } from "../core/digest.js";
import { limits } from "../core/limits.js";
import { builtEntry, threadOf } from "../threads/thread.js";
import { languageOf } from "./languages.js";
import type { OutlineJob } from "./outline-thread.js";
import type { Definition } from "./syntax.js";

/** A file at the head. It has no definitions where it has no grammar, is too large, or the parser failed. */
export interface Source {
  path: string;
  lines: string[];
  /** In the order of their starts, so each comes after those around it. */
  definitions: Definition[];
}

/** Lines counted from 1, both ends included. */
export interface Range {
  start: number;
  end: number;
}

const inThread = threadOf(() => new Worker(builtEntry("outline-thread.js"), { execArgv: [] }), 10);
const outlines = new LRUCache<string, Promise<Definition[]>>({ max: 200 });

const splitLines = (text: string): string[] =>
  text
    .replace(/^\ufeff/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);

let batch: { jobs: OutlineJob[]; answer: Promise<Definition[][]> } | undefined;

async function sendBatch(jobs: OutlineJob[]): Promise<Definition[][]> {
  await setImmediate();
  batch = undefined;
  return (await inThread(jobs).catch(() => [])) as Definition[][];
}

/** Files that come together go in one message, so their prompts are ready together, and share a scan for secrets. */
async function outlineOf(job: OutlineJob): Promise<Definition[] | undefined> {
  const jobs = batch?.jobs ?? [];
  const index = jobs.push(job) - 1;
  return (await (batch ??= { jobs, answer: sendBatch(jobs) }).answer)[index];
}

/** Only the files that the parser has not seen yet go to it. */
export async function parseAll(texts: Map<string, string>): Promise<Map<string, Source>> {
  const sources = [...texts].map(async ([path, text]): Promise<[string, Source]> => {
    const lines = splitLines(text);
    const grammar = languageOf(path)?.grammar;
    if (!grammar || text.length > limits.sourceBytes) return [path, { path, lines, definitions: [] }];
    const key = digest([grammar, text]);
    let outline = outlines.get(key);
    if (!outline) {
      const parsing = outlineOf({ grammar, text: `${lines.join("\n")}\n` });
      outlines.set(key, (outline = parsing.then((found) => found ?? (outlines.delete(key), []))));
    }
    return [path, { path, lines, definitions: await outline }];
  });
  return new Map(await Promise.all(sources));
}

export const readSources = async (reader: Reader, paths: string[]): Promise<Map<string, Source>> =>
  parseAll(paths.length > 0 ? await reader.read([...new Set(paths)]) : new Map<string, string>());

/** The definitions that hold this line, the outermost first. */
export const around = ({ definitions }: Source, line: number): Definition[] =>
  definitions.filter(({ start, end }) => start <= line && line <= end);

/** The innermost function that holds this line and has a name. */
export const functionAt = (source: Source, line: number): Definition | undefined =>
  around(source, line).findLast(({ kind, name }) => kind === "function" && name);

export const fullName = ({ owner, name }: Definition): string => (owner && owner !== name ? `${owner}.${name}` : name);

export const lengthOf = ({ start, end }: Range): number => end - start + 1;

export const numbersIn = (range: Range): number[] =>
  Array.from({ length: Math.max(0, lengthOf(range)) }, (_, index) => range.start + index);
