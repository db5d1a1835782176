// What a commit message says about earlier commits. A reference is a sha, or "#n" for a pull request.

const sha = String.raw`\b[0-9a-f]{7,40}\b`;
const reference = String.raw`(?:${sha}|(?<![\w/])#\d+\b)`;
const noun = String.raw`(?:(?:the |my )?(?:commits?|pr|pull request|pull|change) )?`;
const listOf = (one: string) => String.raw`${noun}(?<list>${one}(?:(?:,? and |, )${one})*)`;
const list = listOf(reference);
const defect = String.raw`(?:regressions?|bugs?|issues?|problems?|crash(?:es)?|leaks?|race|typo|mistake|deadlock|overflow|use.after.\w+)`;
const version = String.raw`(?:in v?\d[\d.]* )?`;

/** "Fixes #12" closes an issue, so only a sha counts there. "Introduced in" alone is as often said of a feature. */
const blames = [
  String.raw`\b(?:fix(?:es|ed)?(?: for)?:?|fix-?up (?:for|to|of)) ${listOf(sha)}`,
  String.raw`\bregress(?:ion|ions|ed):? ${version}(?:from|in|by|since|after|with|due to|of) ${list}`,
  String.raw`\bregressed-by: ${list}`,
  String.raw`\b(?:broken?|breakage) ${version}(?:by|in|since|from|after) ${list}`,
  String.raw`\b(?:caused by|fallout (?:from|of)|bisect(?:s|ed)? (?:points )?to) ${list}`,
  String.raw`\b${defect},? (?:\w+ ){0,4}introduced ${version}(?:in|by|with|after) ${list}`,
  String.raw`${list},? (?:(?:has|had|which|accidentally|inadvertently|unintentionally|also) )*(?:broke|broken|regressed)\b`,
  String.raw`${list},? (?:which )?(?:introduced|caused) (?:an?|some|this) (?:\w+ ){0,2}${defect}\b`,
].map((pattern) => new RegExp(pattern, "gi"));

/** Counts only under a subject that speaks of a repair. */
const origin = new RegExp(
  String.raw`(?:^|[.!?] )(?:(?:this|it) was |likely )?introduced (?:in|by|with) ${list}`,
  "gim",
);
const repair = new RegExp(String.raw`\b(?:fix(?:es|ed)?|${defect})\b`, "i");

const reverts = new RegExp(String.raw`\brevert(?:s|ed|ing)? (?:\w+ of )?(?:".*?)?${list}`, "gi");

/** One paragraph to a line, with links to this repository as plain references and those to others gone. */
function normalize(message: string, names: string[]): string {
  const own = (name: string, text: string) => (names.includes(name.toLowerCase()) ? text : "elsewhere");
  return message
    .replaceAll("\r", "")
    .replace(/(?<!\n)\n(?!\n)/g, " ")
    .replace(/\[[^\]]*\]\((http[^)]*)\)/g, "$1")
    .replace(/https?:\/\/[^/\s]+\/[\w.-]+\/([\w.-]+)\/(pull|commit)\/(\w+)/g, (_, name: string, kind, id: string) =>
      own(name, kind === "pull" ? `#${id}` : id),
    )
    .replace(/\b[\w.-]+\/([\w.-]+)(#\d+)/g, (_, name: string, id: string) => own(name, id))
    .replace(new RegExp(String.raw`(${sha}) \((?:[^()\n]|\([^()\n]*\))*\)`, "gi"), "$1")
    .replaceAll("`", "")
    .replace(/[ \t]+/g, " ");
}

function referencesIn(text: string, patterns: RegExp[]): string[] {
  const lists = patterns.flatMap((pattern) => [...text.matchAll(pattern)].map((found) => found.groups?.list ?? ""));
  return [...new Set(lists.flatMap((each) => each.toLowerCase().match(new RegExp(reference, "g")) ?? []))];
}

/** `names` are those that the repository goes by, in lower case. */
export function readMessage(message: string, names: string[]): { blamed: string[]; reverted: string[] } {
  const text = normalize(message, names);
  const [subject = "", ...body] = text.split("\n");
  // The number that ends a squashed subject is the commit's own.
  const said = [subject.replace(/ \(#\d+\)$/, ""), ...body].join("\n");
  return {
    blamed: referencesIn(said, repair.test(subject) ? [...blames, origin] : blames),
    reverted: referencesIn(said, [reverts]),
  };
}

/** The pull request that a squash or a merge came from. */
export function pullOf(subject: string): string | undefined {
  const found = /^Merge pull request (#\d+)|\((#\d+)\)\s*$/.exec(subject);
  return found?.[1] ?? found?.[2];
}
