import type { Guideline } from "./find.js";
import { isRule, kinds, passagesOf, type Kind, type Passage } from "./passages.js";

/** In characters. Every critic is sent them, so each costs three times. */
const room = { forReviewers: 12_000, forAgents: 8000, inAll: 16_000 };
/** In a file for agents, background and examples fill no more of the room than this, with the rules counted in. */
const shareWithBackground = 0.4;
/** The background of a file this short costs little, and may hold a rule that was not recognised. */
const shortFile = 1000;

export type Parsed = Guideline & { passages: Passage[] };

export const parse = (guideline: Guideline): Parsed => ({ ...guideline, passages: passagesOf(guideline.text) });

/** What a model is shown of one guideline. */
export interface Excerpt {
  guideline: Guideline;
  text: string;
  /** What did not fit. */
  cut: Passage[];
  /** What is no rule, and is never sent. */
  skipped: Passage[];
}

const isForReviewers = ({ scopes }: Guideline) => scopes.some((scope) => scope.forReviewers);
const depthOf = ({ scopes }: Guideline) => Math.max(...scopes.map((scope) => scope.depth));
export const roomFor = (guideline: Guideline): number => room[isForReviewers(guideline) ? "forReviewers" : "forAgents"];

/** The passage, after the lines that it cannot be understood without. */
const linesOf = (passage: Passage) => [...passage.headings, ...(passage.lead ? [passage.lead] : []), passage];

/** All that is written for reviewers is meant for them, so nothing in it is skipped. */
const forReviewers: Partial<Record<Kind, Kind>> = { background: "rule", "no rule": "example" };

/** CLAUDE.md is often a copy of AGENTS.md with a few lines changed. A passage stays where it reaches the most files. */
function withoutRepeats(guidelines: Parsed[], paths: string[]) {
  const seen = new Map<string, Set<string>[]>();
  return guidelines
    .map((guideline) => ({ guideline, reach: paths.filter((path) => guideline.scopes.some((s) => s.matches(path))) }))
    .sort(
      (a, b) =>
        b.reach.length - a.reach.length || Number(isForReviewers(b.guideline)) - Number(isForReviewers(a.guideline)),
    )
    .map(({ guideline, reach }) => {
      const reached = new Set(reach);
      const passages = guideline.passages.filter((passage) => {
        const key = JSON.stringify(linesOf(passage).flatMap(({ text }) => (text.startsWith("# ") ? [] : text)));
        const earlier = seen.get(key) ?? [];
        if (earlier.some((other) => other === reached || reach.every((path) => other.has(path)))) return false;
        return seen.set(key, [...earlier, reached]);
      });
      const kindOf = ({ kind }: Passage) => (isForReviewers(guideline) && forReviewers[kind]) || kind;
      return { guideline, passages: passages.map((passage) => ({ ...passage, kind: kindOf(passage) })) };
    });
}

const sizeOf = (lines: { text: string }[]) => lines.reduce((sum, { text }) => sum + text.length + 1, 0);

function bySection(passages: Passage[]): Passage[][] {
  const sections = new Map<unknown, Passage[]>();
  for (const passage of passages) {
    const heading = passage.headings.at(-1);
    if (!sections.get(heading)?.push(passage)) sections.set(heading, [passage]);
  }
  return [...sections.values()];
}

/**
 * Fills the room with the rules of every guideline before the background of any. Within a kind, what is written for
 * reviewers comes first, and then the nearest folder. Only rules are taken from a section that does not fit whole.
 */
export function fit(guidelines: Parsed[], paths: string[]): Excerpt[] {
  const files = withoutRepeats(guidelines, paths)
    .map((file) => ({ ...file, used: 0, shown: new Set<{ text: string }>() }))
    .sort(
      ({ guideline: a }, { guideline: b }) =>
        Number(isForReviewers(b)) - Number(isForReviewers(a)) || depthOf(b) - depthOf(a),
    );
  let [used, usedForReviewers] = [0, 0];

  function take(file: (typeof files)[number], passages: Passage[], share = 1): boolean {
    const lines = [...new Set(passages.flatMap(linesOf))].filter((line) => !file.shown.has(line));
    const size = sizeOf(lines);
    const label = file.shown.size === 0 ? 2 * file.guideline.path.length : 0;
    // What is written for reviewers takes nothing from the share of the files for agents.
    const most = Math.min(room.inAll, share * room.inAll + usedForReviewers);
    if (file.used + size > share * roomFor(file.guideline) || used + size + label > most) return false;
    if (isForReviewers(file.guideline)) usedForReviewers += size + label;
    for (const line of lines) file.shown.add(line);
    file.used += size;
    used += size + label;
    return true;
  }

  for (const kind of kinds.filter((each) => each !== "no rule")) {
    const sections = files.flatMap((file) =>
      bySection(file.passages.filter((passage) => passage.kind === kind)).map((section) => ({ file, section })),
    );
    if (isRule(kind)) {
      const tooLong = sections.filter(({ file, section }) => !take(file, section));
      for (const { file, section } of tooLong) for (const passage of section) take(file, [passage]);
    } else {
      // A short section is the more likely to be a rule in other words.
      sections.sort((a, b) => sizeOf(a.section) - sizeOf(b.section));
      for (const { file, section } of sections) {
        const isAllWanted = isForReviewers(file.guideline) || file.guideline.text.length <= shortFile;
        take(file, section, isAllWanted ? 1 : shareWithBackground);
      }
    }
  }

  return files.map(({ guideline, passages, shown }) => ({
    guideline,
    text: [...new Set(passages.filter((passage) => shown.has(passage)).flatMap(linesOf))]
      .map(({ text }) => text)
      .join("\n"),
    cut: passages.filter((passage) => !shown.has(passage) && passage.kind !== "no rule"),
    skipped: passages.filter((passage) => passage.kind === "no rule"),
  }));
}

export const cutsRules = ({ cut }: Excerpt): boolean => cut.some(({ kind }) => isRule(kind));

export const scopeLabel = ({ scopes }: Guideline): string => {
  const labels = [...new Set(scopes.map(({ label }) => label))];
  return labels.includes("all files") ? "all files" : labels.join(" and ");
};
