import { existsSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { runParser, type Parsers } from "./parsers.js";
import { threadOf } from "./thread.js";

/** The slowest parser, YAML's, needs about 50 ms for this many characters. */
const mostInProcess = 16_000;

/** A thread cannot load TypeScript, so the sources use the built one too. */
function entry(): string {
  const bundled = join(import.meta.dirname, "parser-thread.js");
  return existsSync(bundled) ? bundled : join(import.meta.dirname, "../../dist/parser-thread.js");
}

const inThread = threadOf(
  () => new Worker(entry(), { execArgv: [], resourceLimits: { maxOldGenerationSizeMb: 1024 } }),
);

type Input<Name extends keyof Parsers> = Parameters<Parsers[Name]>[0];
type Output<Name extends keyof Parsers> = Awaited<ReturnType<Parsers[Name]>>;

/** Runs a parser without holding the event loop. Throws where it runs out of time or memory. */
export async function parse<Name extends keyof Parsers>(name: Name, sources: Input<Name>): Promise<Output<Name>> {
  const sizes = sources.map((source) => source.text.length + ("before" in source ? source.before.length : 0));
  const run = sizes.reduce((sum, size) => sum + size, 0) > mostInProcess ? inThread : runParser;
  return (await run({ name, sources })) as Output<Name>;
}
