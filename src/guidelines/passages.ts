import { headingLevel } from "../text/markdown.js";
import { anyOf } from "../text/words.js";

// Most of a file for coding agents says how to build and where things are. This tells its rules from the rest.

/** From the most to the least use to a reviewer. */
export const kinds = ["firm rule", "rule", "background", "example", "no rule"] as const;
export type Kind = (typeof kinds)[number];

export const isRule = (kind: Kind): boolean => kind === "firm rule" || kind === "rule";

/** A paragraph, a list item, a table or a block of code. */
export interface Passage {
  text: string;
  /** The headings above it, outermost first. */
  headings: Line[];
  /** The line, ending in a colon, that introduces it. */
  lead?: Line;
  kind: Kind;
}

/** An object, as two headings can have the same words. */
export interface Line {
  text: string;
}

const words = (patterns: RegExp[]) => new RegExp(`\\b(${anyOf(patterns).source})\\b`, "i");

const reviewHeading = words([/review\w*|security|invariants?|gotchas?|pitfalls?|never|don'?ts?|important|critical/]);
const workflowHeading = words([/commits?|pull requests?|PRs?|git/]);
const noRuleHeading = words([
  /build(ing)?|install\w*|set(ting)?[ -]?up|getting started|quick ?start|prerequisites|commands|running|how to run/,
  /dev(elopment)? (environment|server|workflow)|deploy(ing|ment)?|releasing|release process|troubleshooting/,
  /overview|about|what this \w+ is|(tech(nology)?) stack/,
  /(project|repo\w*|directory|folder|file|test) (structure|layout|map)|key (files|directories)|table of contents/,
]);
const ruleHeading = words([
  /rules?|conventions?|guidelines|standards|style|principles|practices|requirements|constraints|polic(y|ies)|patterns/,
]);
const firmWording = words([
  /must|never|always|shall|do not|don['’]t|cannot|may not|forbidden|prohibited|not allowed|banned|mandatory/,
]);
const ruleWording = anyOf(
  [
    words([/should|avoid|prefer|ensure|make sure|required?s?|only|instead of|every/]),
    /^[\W\d]*(use|keep|no|all|add|write|validate|check|wrap|return|throw|call|handle|treat|follow|put|name|store)\b/,
  ],
  "i",
);
/** What an agent is to do at its terminal, which no diff shows. */
const chore = /^[\W\d]*((always|never|do not|don't|you must|must|then) )?(run|re-run|install|push|ask)\b[^.]*`/i;
const filler = /^(this (file|document) (provides|contains|gives) (guidance|instructions)|\W*(see )?@\S+$|[-*_]{3,}$)/i;
const shell = /^\s*(`{3,}|~{3,})\s*(bash|sh|shell|zsh|console|powershell)\b/i;

const fenceOf = (line: string) => /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
const longestBlock = 800;

/** Headings, and the blocks between them. A block of code that was left open is closed. */
function blocksOf(text: string): string[] {
  const blocks: string[][] = [];
  let [block, fence]: [string[]?, string?] = [];
  for (const line of text.split("\n").map((each) => each.trimEnd())) {
    if (fence) {
      block?.push(line);
      if (line.trim() === fenceOf(line) && line.trim().startsWith(fence)) block = fence = undefined;
    } else if (block?.length === 1 && /^(={3,}|-{3,})$/.test(line)) {
      block[0] = `${line.startsWith("=") ? "#" : "##"} ${block[0]}`;
      block = undefined;
    } else {
      fence = fenceOf(line);
      if (fence || headingLevel(line) || /^([-*+]|\d+[.)])\s/.test(line)) block = undefined;
      if (line && !block) blocks.push((block = []));
      if (line) block?.push(line.startsWith("|") ? line.replace(/ {2,}/g, " ").replace(/-{4,}/g, "---") : line);
      if (!line || headingLevel(line)) block = undefined;
    }
  }
  if (fence) block?.push(fence);
  return blocks
    .map((lines) => lines.join("\n"))
    .flatMap((each) =>
      each.length > longestBlock && !fenceOf(each)
        ? each.split(/(?<=[.!?。|])\n|(?<=[.!?]) (?=[A-Z])|\n(?=\s+[-*] )/)
        : each,
    );
}

/** The nearest heading that tells. */
function topicOf(headings: Line[]): "rules" | "no rules" | undefined {
  for (const { text } of headings.toReversed()) {
    if (reviewHeading.test(text)) return "rules";
    if (workflowHeading.test(text)) return "no rules";
    if (ruleHeading.test(text)) return "rules";
    if (noRuleHeading.test(text)) return "no rules";
  }
}

function kindOf(text: string, lead: string, topic: ReturnType<typeof topicOf>): Kind {
  if (fenceOf(text)) {
    if (topic === "no rules" || (shell.test(text) && topic !== "rules")) return "no rule";
    return firmWording.test(lead) && text.length < longestBlock ? "rule" : "example";
  }
  if (filler.test(text) || (chore.test(text) && topic !== "rules")) return "no rule";
  if (firmWording.test(text) || firmWording.test(lead)) return topic === "no rules" ? "rule" : "firm rule";
  if (topic === "no rules") return ruleWording.test(text) ? "background" : "no rule";
  return topic === "rules" || ruleWording.test(text) ? "rule" : "background";
}

export function passagesOf(text: string): Passage[] {
  const blocks = blocksOf(text);
  const levels = blocks.map(headingLevel).filter(Boolean);
  // A title, such as "Project overview", says nothing about the sections below it.
  const hasTitle = levels.length > 1 && levels.lastIndexOf(1) === 0;
  const passages: Passage[] = [];
  let headings: Line[] = [];
  let lead: Line | undefined;
  const continuesLead = (block = "") => fenceOf(block) !== undefined || /^(\s|[-*+]\s|\d+[.)]\s|\|)/.test(block);
  for (const [index, block] of blocks.entries()) {
    const level = headingLevel(block);
    if (!continuesLead(block)) lead = undefined;
    if (level) headings = [...headings.filter((above) => headingLevel(above.text) < level), { text: block }];
    else if (/:\**$/.test(block) && !continuesLead(block) && continuesLead(blocks[index + 1])) lead = { text: block };
    else {
      const topic = topicOf(hasTitle ? headings.filter((each) => headingLevel(each.text) > 1) : headings);
      passages.push({ text: block, headings, lead, kind: kindOf(block, lead?.text ?? "", topic) });
    }
  }
  // Some write each rule as a heading.
  const bare = blocks.filter((block, index) => {
    const next = headingLevel(blocks[index + 1] ?? "# ");
    return next > 0 && next <= headingLevel(block) && firmWording.test(block);
  });
  passages.push(...bare.map((block): Passage => ({ text: block, headings: [], kind: "firm rule" })));
  // The words above are English. In another language, rules cannot be told from background.
  const isEnglish = (text.match(/\b(the|and|is|to|of|for|with|it)\b/gi) ?? []).length > text.length / 400;
  return passages.map((each) => (each.kind === "background" && !isEnglish ? { ...each, kind: "rule" } : each));
}
