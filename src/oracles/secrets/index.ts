import type { Change, Intent, Line } from "../../core/change.js";
import type { Policy } from "../../core/policy.js";
import { code } from "../../text/escape.js";
import type { Draft, Oracle } from "../oracle.js";
import { hitLines, snippetsOf, textOf, type Hit, type Snippet } from "./snippets.js";
import { whyUnreadable } from "./file-roles.js";
import { redactor, secretsIn, spellingsOf } from "./redact.js";
import { ignoreList, readGitleaksConfig } from "./rules.js";
import { runScanners, scrubber, type Secret } from "./scanners.js";
import { ratings } from "./rating.js";

const mostSecrets = 5000;

export const secrets: Oracle = {
  source: { name: "secrets", description: "A secret in the change", fixAs: "secret" },
  check: ({ secretScan }) => secretScan,
};

export async function scanSecrets(change: Change, policy: Policy, env: NodeJS.ProcessEnv, intent?: Intent) {
  const { rules, gap } = readGitleaksConfig(policy);
  const snippets = snippetsOf(change, intent);
  const { scanner, secrets: all, unscanned } = await runScanners(snippets, rules, env);
  const found = all.toSorted(byRating).slice(0, mostSecrets);
  if (all.length > mostSecrets) unscanned.push(`possible secrets past the first ${mostSecrets}`);
  if (gap) unscanned.push(gap);

  const commits = change.commits.map(({ sha }) => sha);
  const isIgnored = ignoreList(policy, commits);
  const onBase = baseLines(snippets);
  const added = found.filter(
    (hit) => hitLines(hit).some((line) => line.added) && !(hit.secret && onBase.includes(hit.secret)),
  );
  const fresh = withoutRepeats(added).filter((hit) => !isIgnored(hit.snippet.path, lineOf(hit)));
  const allowed = fresh.filter((hit) => hasAllowComment(hit) && hit.rating !== "sample");
  const known = [...found.flatMap(spellingsOf), ...secretsIn(env)];

  return {
    scanner,
    findings: fresh.filter((hit) => !hasAllowComment(hit)).map(draftOf),
    unscanned: [
      ...unscanned,
      ...allowed.map((hit) => `${locationOf(hit)} has a possible secret (${hit.rule}) under an allow comment`),
      ...[change, ...change.steps].flatMap(({ files }) => files.flatMap(whyUnreadable)),
    ],
    /** Redacts the secrets that are in the change. */
    redact: redactor(known),
    /** Scans text from elsewhere, by the same rules, and redacts what it finds. */
    scrub: scrubber(rules, env, known),
  };
}

/** One hit for each secret that a file gains. History counts only for the secrets that the head no longer shows. */
function withoutRepeats(hits: Secret[]): Secret[] {
  const related = relatedValues(hits.map(({ secret }) => secret));
  const keptByValue = new Map(hits.map(({ secret }): [string, Secret[]] => [secret, []]));
  return hits.toSorted(byPrecedence).filter((hit) => {
    const candidates = [...(related.get(hit.secret) ?? [])].flatMap((value) => keptByValue.get(value) ?? []);
    const isRepeat = candidates.some((earlier) => isRepeatedBy(earlier, hit));
    if (!isRepeat) keptByValue.get(hit.secret)?.push(hit);
    return !isRepeat;
  });
}

/** For each value, those that it contains or that contain it, itself included. An index spares comparing every pair. */
function relatedValues(values: string[]): Map<string, Set<string>> {
  const related = new Map(values.map((value) => [value, new Set([value])]));
  const size = Math.min(8, ...values.map(({ length }) => length));
  // Secrets of one kind share their start or their end, so each is indexed by its middle.
  const byMiddle = new Map<string, string[]>();
  for (const value of related.keys()) {
    const middle = value.slice(Math.floor((value.length - size) / 2)).slice(0, size);
    byMiddle.set(middle, [...(byMiddle.get(middle) ?? []), value]);
  }
  for (const [value, own] of related) {
    const pieces = new Set(Array.from({ length: value.length - size + 1 }, (_, at) => value.slice(at, at + size)));
    for (const inner of [...pieces].flatMap((piece) => byMiddle.get(piece) ?? [])) {
      if (!value.includes(inner)) continue;
      own.add(inner);
      related.get(inner)?.add(value);
    }
  }
  return related;
}

/** For two hits of which one value contains the other. */
function isRepeatedBy(earlier: Secret, hit: Secret): boolean {
  const [was, is] = [earlier.snippet, hit.snippet];
  // Two rules can take more or less of one secret.
  if (was === is && earlier.first <= hit.last && hit.first <= earlier.last) return true;
  if (earlier.secret !== hit.secret) return false;
  // A local branch's description is its commit messages.
  if (is.kind === "description") return true;
  return was.path === is.path || Boolean(is.sha && is.path && !was.sha && was.path);
}

const byRating = (a: Secret, b: Secret) => ratings.indexOf(b.rating) - ratings.indexOf(a.rating);
const isGeneric = ({ rule }: Hit) => Number(rule === "generic-api-key");

/** A copy with a lower rating or an allow comment must not hide another, and gitleaks reports in no fixed order. */
const byPrecedence = (a: Secret, b: Secret) =>
  byRating(a, b) ||
  Number(a.snippet.kind === "description") - Number(b.snippet.kind === "description") ||
  (a.snippet.sha ?? "").localeCompare(b.snippet.sha ?? "") ||
  Number(hasAllowComment(a)) - Number(hasAllowComment(b)) ||
  isGeneric(a) - isGeneric(b) ||
  a.first - b.first ||
  b.rule.localeCompare(a.rule);

/** What the diff shows of the base. Moving or reformatting a secret that is there leaks nothing new. */
const baseLines = (snippets: Snippet[]): string =>
  textOf(snippets.filter(({ sha }) => !sha).flatMap(({ lines }) => lines.filter(({ added }) => !added)));

/** One long line can hold thousands of secrets, so each line is searched once. */
function lineTest(pattern: RegExp): (line?: Line) => boolean {
  const known = new WeakMap<Line, boolean>();
  return (line) => {
    if (line && !known.has(line)) known.set(line, pattern.test(line.text));
    return line !== undefined && known.get(line) === true;
  };
}

const allowsItself = lineTest(/gitleaks:allow|secretlint-disable/);
const allowsNext = lineTest(/secretlint-disable(?!-line)/);

const hasAllowComment = (hit: Hit): boolean =>
  hitLines(hit).some(allowsItself) || allowsNext(hit.snippet.lines[hit.first - 1]);

const lineOf = ({ snippet, first }: Hit): number => (snippet.path && snippet.lines[first]?.line) || 0;

const kinds = {
  names: { place: "a file's name", fix: "rename the file in the commit that named it" },
  description: { place: "the title, description or branch name", fix: "take it out of there" },
};

function locationOf(hit: Hit): string {
  const { path, sha, kind } = hit.snippet;
  if (kind) return kinds[kind].place;
  return sha ? `${path || "the message"} in commit ${sha.slice(0, 7)}` : `${path}:${lineOf(hit)}`;
}

/** By the start of a rule's id, in either scanner. */
const nouns = Object.entries({
  github: "GitHub token",
  gitlab: "GitLab token",
  aws: "AWS key",
  npm: "npm token",
  slack: "Slack credential",
  jwt: "JSON web token",
  "private-key": "private key",
  "url-password": "password",
  "connection-string": "password",
  "generic-api-key": "password or API key",
});
const nounFor = ({ rule }: Hit): string => nouns.find(([start]) => rule.startsWith(start))?.[1] ?? "secret";

function draftOf(hit: Secret): Draft {
  const { path, sha, kind } = hit.snippet;
  // A description is not merged, and editing it may start no run that would lift a block.
  const rating = kind === "description" && hit.rating === "leak" ? "possible" : hit.rating;
  const where = kind ? kinds[kind].place : sha && (path ? "an earlier commit" : "a commit message");
  const history = sha
    ? `It is in ${locationOf(hit)}${path ? ": a later commit removed it, but history keeps it" : ""}. `
    : "";
  const inFile = sha ? "rewrite that commit" : "take it out of the commits and read it from the environment instead";
  const fix = `rotate it, then ${kind ? kinds[kind].fix : inFile}`;
  const advice =
    rating === "leak"
      ? `Treat it as leaked: ${fix}.`
      : rating === "possible"
        ? `If it is real, ${fix}. If it is not, a maintainer can dismiss this finding or sign off.`
        : "It looks like an example. If it is real, rotate it.";
  return {
    subject: hit.secret,
    path,
    line: sha ? 0 : lineOf(hit),
    blocking: rating === "leak",
    ...(rating === "possible" && { needsSignOff: true }),
    title: `${rating === "leak" ? "Leaked" : "Possible"} ${nounFor(hit)}${where ? ` in ${where}` : ""}`,
    detail: `${history}${advice} It matches the rule ${code(hit.rule)}.`,
  };
}
