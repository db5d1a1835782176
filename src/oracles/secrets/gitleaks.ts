import { stringify } from "smol-toml";
import { z } from "zod";
import { unlessThrown } from "../../core/errors.js";
import { scanInScratch } from "../scratch.js";
import type { GitleaksConfig } from "./rules.js";
import { textOf, type Hit, type Snippet } from "./snippets.js";

const Leaks = z.array(
  z.object({
    RuleID: z.string(),
    Secret: z.string(),
    Match: z.string(),
    File: z.string(),
    StartLine: z.int(),
    EndLine: z.int(),
    StartColumn: z.int().default(0),
  }),
);

/** Leaks and errors both exit with 1 unless told otherwise. */
const foundCode = 42;
const flags = `dir . --config gitleaks.toml --ignore-gitleaks-allow --max-decode-depth 2 --exit-code ${foundCode}
  --no-banner --log-level error --report-format json --report-path -`.split(/\s+/);

/** gitleaks skips a file that starts like a PDF or an archive, and some of those marks lie well into it. */
const padding = `${" ".repeat(300)}\n`;
const firstLine = 2;

/**
 * A number keeps the default allowlist from skipping a file for its name. Only endings that rules ask for survive,
 * and text of no file may be YAML.
 */
const nameOf = ({ path }: Snippet, index: number) =>
  `${index}.${/(?<=\.)(php|tf|hcl|ya?ml)$|nuget\.config$/i.exec(path)?.[0] ?? (path ? "text" : "yaml")}`;

/** The path patterns in `rules` must already mean the numbered files: see `forNumberedFiles`. */
export async function gitleaks(program: string, snippets: Snippet[], rules: GitleaksConfig): Promise<Hit[]> {
  const files = new Map(snippets.map((snippet, i) => [nameOf(snippet, i), `${padding}${textOf(snippet.lines)}\n`]));
  files.set("gitleaks.toml", stringify(rules));
  const output = await scanInScratch({ program, args: flags, files, foundCode });
  const leaks = unlessThrown(() => Leaks.parse(JSON.parse(output)));
  // The parser's own message would quote the report, secrets and all.
  if (!leaks) throw new Error("its report could not be read");
  return leaks.flatMap(({ RuleID, Secret, Match, File, StartLine, EndLine, StartColumn }) => {
    const snippet = snippets[Number.parseInt(File)];
    if (!snippet) return [];
    const first = Math.max(0, StartLine - firstLine);
    const last = Math.max(first, EndLine - firstLine);
    const [vendor = ""] = RuleID.split("-");
    const isOwnRule = rules.rules?.some(({ id, regex }) => id === RuleID && regex);
    const byName = !isOwnRule && Match.slice(0, Match.lastIndexOf(Secret)).toLowerCase().includes(vendor);
    return { snippet, rule: RuleID, secret: Secret, match: Match, byName, first, last, column: StartColumn };
  });
}
