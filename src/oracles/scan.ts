import { placeProblem } from "../config/layers.js";
import { configProblem } from "../config/parse.js";
import { pathsOf, type Change, type Intent, type Reader } from "../core/change.js";
import { findingId, type Finding } from "../core/finding.js";
import { limits } from "../core/limits.js";
import { configPaths, looksLikeConfig, type Policy } from "../core/policy.js";
import { runOracles } from "./index.js";
import type { ToolReport } from "./reports.js";
import type { Reserved } from "./supply/index.js";

/** One head of a pull request or a branch, with what the oracles made of it. */
export interface ScanResult {
  head: string;
  change: Change;
  intent: Intent;
  policy: Policy;
  reader: Reader;
  /** Set when the change was too large to read; `change` is then empty. */
  overLimit?: string;
  findings: Finding[];
  unscanned: string[];
  scanner: string;
  moreBlocking: number;
  reserved: Reserved[];
  /** Redacts the secrets that are in the change. */
  redact: (text: string) => string;
  /** Scans text from elsewhere, by the same rules, and redacts what it finds. */
  scrub: (text: string) => Promise<string>;
}

type Source = Pick<ScanResult, "head" | "change" | "intent" | "policy" | "reader" | "overLimit">;

export const noChange: Change = { files: [], commits: [], steps: [], gaps: [] };

export function limitPassed(size: { files: number; commits: number; lines: number }): string | undefined {
  const measures = [
    [size.files, limits.files, "files"],
    [size.commits, limits.commits, "commits"],
    [size.lines, limits.changedLines, "changed lines"],
  ] as const;
  const [count, limit, unit] = measures.find(([count, limit]) => count > limit) ?? [];
  return unit && `It has ${count} ${unit}, and Converge reads at most ${limit}. Split it, or sign it off unread.`;
}

export async function scanChange(source: Source, reports: ToolReport[], env: NodeJS.ProcessEnv): Promise<ScanResult> {
  const [oracles, broken] = await Promise.all([runOracles({ ...source, reports, env }), brokenConfigs(source)]);
  return {
    ...source,
    ...oracles,
    findings: [
      ...broken.map((finding) => ({ ...finding, detail: oracles.redact(finding.detail) })),
      ...oracles.findings.filter(
        ({ source, path }) => source !== "lint" || !broken.some((finding) => finding.path === path),
      ),
    ],
    unscanned: source.overLimit ? ["the whole change"] : [...source.change.gaps, ...oracles.unscanned],
  };
}

/** Once merged, a broken config would stop the gate for every pull request. */
async function brokenConfigs({ change, policy, reader }: Source): Promise<Finding[]> {
  const changed = change.files.filter((file) => pathsOf(file).some(looksLikeConfig));
  const present = changed.filter(({ status }) => status !== "removed").map(({ path }) => path);
  const texts = await reader.read(present, { utf8: true });
  const merged = new Map(policy);
  for (const path of changed.flatMap(pathsOf)) merged.delete(path);
  for (const path of present) merged.set(path, texts.get(path) ?? "\0");

  return changed.flatMap(({ path, hunks, key }): Finding[] => {
    const detail = (configPaths.includes(path) && configProblem(merged.get(path))) || placeProblem(merged);
    if (!detail) return [];
    const title = "The new Converge config is not valid";
    const line = hunks[0]?.newStart ?? 1;
    return [
      {
        id: findingId("lint", path, `${detail} ${key}`),
        source: "lint",
        path,
        line,
        severity: "high",
        blocking: true,
        title,
        detail,
        state: "open",
      },
    ];
  });
}
