import { isGuideline, type Policy } from "../core/policy.js";
import { anyOf, clip, listSome } from "../text/words.js";
import { findGuidelines, type Unused } from "./find.js";
import { cutsRules, fit, parse, roomFor, scopeLabel, type Parsed } from "./fit.js";
import type { Passage } from "./passages.js";

/** What the critics get of one guideline. */
export interface Use {
  path: string;
  summary: string;
  /** Set where rules are lost. */
  fix?: string;
}

const lookAlikes: [RegExp, string][] = [
  [/(^|\/)\.cursor\/rules(\/[^.][^]*|\/?)$/i, "Cursor's rules are the .mdc files in a real .cursor/rules folder"],
  [
    /\.instructions\.md$|(^|\/)\.github\/instructions(\/.*\.md)?$/i,
    "Copilot's instructions are read from the root's .github/instructions, and end in .instructions.md",
  ],
  [/(^|\/)copilot[-_]instructions\.md$/i, "it is read only as .github/copilot-instructions.md"],
  [/(^|\/)BUGBOT\.md$/i, "it is read only in a .cursor folder"],
  [
    anyOf([
      /(^|\/)(\.(cursor|windsurf|cline)rules|(AGENT|GEMINI|AGENTS\.override|CLAUDE\.local)\.md)$/,
      /(^|\/)(\.(claude|windsurf|roo)\/rules|\.clinerules)\/.*\.md$|^\.gemini\/styleguide\.md$/,
    ]),
    "Converge does not read this format",
  ],
];

const count = (chars: number) => chars.toLocaleString("en-US");

function sectionsOf(passages: Passage[]): string {
  const names = passages.map(({ headings }) => headings.at(-1)?.text.replace(/^[\s#]+/, "") ?? "the start");
  return listSome(
    [...new Set(names)].map((name) => `"${clip(name, 40)}"`),
    8,
  );
}

function useOf(guideline: Parsed, paths: string[]): Use[] {
  const { path, aliases, scopes } = guideline;
  const matchesNothing = !paths.some((each) => scopes.some(({ matches }) => matches(each)));
  return fit([guideline], []).map((excerpt) => {
    const { text, cut, skipped } = excerpt;
    const sentences = [
      `${path}${aliases.length > 0 ? ` (also as ${listSome(aliases)})` : ""}, for ${scopeLabel(guideline)}: ` +
        `${count(text.length)} of ${count(guideline.text.length)} characters are used.`,
      matchesNothing && "No file matches at present.",
      skipped.length > 0 && `Left out as no rule: text under ${sectionsOf(skipped)}.`,
      cut.length > 0 && `Cut for length: ${cutsRules(excerpt) ? "rules" : "background"} under ${sectionsOf(cut)}.`,
    ];
    const fix = `It has room for ${count(roomFor(guideline))}. Move rules to a file in the folder that they concern.`;
    return { path, summary: sentences.filter(Boolean).join(" "), fix: cutsRules(excerpt) ? fix : undefined };
  });
}

/** The guidelines that lose rules only because others apply to the same file, each with one such file. */
function crowdedOut(guidelines: Parsed[], paths: string[]): Map<string, string> {
  // One file of each type in each folder stands for the others.
  const samples = new Map(paths.map((path) => [path.replace(/[^/.]+(?=[^/]*$)/, ""), path]));
  const seen = new Set<string>();
  const found = new Map<string, string>();
  for (const path of samples.values()) {
    const applying = guidelines.filter(({ scopes }) => scopes.some(({ matches }) => matches(path)));
    const key = applying.map((each) => each.path).join("\0");
    if (seen.has(key)) continue;
    seen.add(key);
    for (const { guideline } of fit(applying, [path]).filter(cutsRules)) found.set(guideline.path, path);
  }
  return found;
}

/** What becomes of each file that is, or looks like, a guideline. `paths` are all the files of the branch. */
export function surveyGuidelines(policy: Policy, paths: string[]): { uses: Use[]; unused: Unused[] } {
  const found = findGuidelines(policy);
  const guidelines = found.guidelines.map(parse);
  const crowded = crowdedOut(guidelines, paths);
  const uses = guidelines.flatMap((guideline) => useOf(guideline, paths));
  const others = paths
    .filter((path) => !policy.has(path))
    .flatMap((path) => {
      if (isGuideline(path)) return [{ path, why: "it is not UTF-8 text, or is too large" }];
      const [, why] = lookAlikes.find(([pattern]) => pattern.test(path)) ?? [];
      return why ? [{ path, why }] : [];
    });
  return {
    uses: uses.map((use) => {
      const example = !use.fix && crowded.get(use.path);
      if (!example) return use;
      const summary = `${use.summary} Rules are cut where other guidelines apply too, as for ${example}.`;
      return { ...use, summary, fix: "Shorten them, or narrow what each applies to." };
    }),
    unused: [...found.unused, ...others],
  };
}
