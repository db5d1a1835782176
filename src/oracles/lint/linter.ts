import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

export interface Source {
  path: string;
  text: string;
  /** Whether JavaScript may hold Flow's types. */
  flow?: boolean;
}

export interface Problem {
  line: number;
  message: string;
  /** Absent for a syntax error. */
  rule?: string;
}

/** Gives the problems of each source, in order. It sees text alone, never the repository's config. */
export type Linter = (sources: Source[]) => Promise<Problem[][]> | Problem[][];

/** A native module or a WASM file cannot be bundled, so the Action's bundle carries such a package beside it. */
export function homeOf(name: string): string {
  const carried = join(import.meta.dirname, "linters", name);
  return existsSync(carried) ? carried : dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
}
