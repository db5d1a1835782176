import type { Source } from "./lint/linter.js";
import { json, toml, yaml } from "./lint/syntax.js";
import { hooked, supply } from "./supply/compare.js";

const babel = async (sources: Source[]) => (await import("./lint/babel.js")).babel(sources);

/** Every parser that runs in JavaScript. Each takes a list and gives a list, both of plain data. */
export const parsers = { babel, json, toml, yaml, hooked, supply };
export type Parsers = typeof parsers;

export interface ParserJob {
  name: keyof Parsers;
  sources: unknown[];
}

export const runParser = async ({ name, sources }: ParserJob): Promise<unknown> => parsers[name](sources as never);
