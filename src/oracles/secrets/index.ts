import type { Change, Intent, Line } from "../../core/change.js";
import type { Finding } from "../../core/finding.js";
import type { Policy } from "../../core/policy.js";
import { toFindings, type Draft } from "../findings.js";
import { linesOf, passagesOf, textOf, type Hit, type Passage } from "./passages.js";
import { whyUnreadable } from "./places.js";
import { redactor, secretsIn, spellingsOf, type Redact, type Scrub } from "./redact.js";
import { defaultRules, ignoreList, readRules } from "./rules.js";
import { scan, type Secret } from "./scan.js";
import { scrubber } from "./scrub.js";
import { weights } from "./weigh.js";

const mostSecrets = 5000;

/** By the default rules, for text that belongs to no change. */
export const scrub = scrubber(defaultRules, process.env);

export async function scanSecrets(
  change: Change,
  policy: Policy,
  env: NodeJS.ProcessEnv,
  intent?: Intent,
): Promise<{ scanner: string; findings: Finding[]; unscanned: string[]; redact: Redact; scrub: Scrub }> {
  const { rules, gap } = readRules(policy);
  const passages = passagesOf(change, intent);
  const { scanner, secrets: all, unscanned } = await scan(passages, rules, env);
  const secrets = all.toSorted(byWeight).slice(0, mostSecrets);
  if (all.length > mostSecrets) unscanned.push(`possible secrets past the first ${mostSecrets}`);
  if (gap) unscanned.push(gap);

  const commits = change.commits.map(({ sha }) => sha);
  const isIgnored = ignoreList(policy, commits);
  const onBase = baseLines(passages);
  const added = secrets.filter(
    (hit) => linesOf(hit).some((line) => line.added) && !(hit.secret && onBase.includes(hit.secret)),
  );
  const fresh = firstSightings(added).filter((hit) => !isIgnored(hit.passage.path, lineOf(hit)));
  const excused = fresh.filter((hit) => hasAllowComment(hit) && hit.weight !== "sample");
  const known = [...secrets.flatMap(spellingsOf), ...secretsIn(env)];

  return {
    scanner,
    findings: toFindings("secrets", fresh.filter((hit) => !hasAllowComment(hit)).map(draftOf)),
    unscanned: [
      ...unscanned,
      ...excused.map((hit) => `${locationOf(hit)} has a possible secret (${hit.rule}) under an allow comment`),
      ...[change, ...change.steps].flatMap(({ files }) => files.flatMap(whyUnreadable)),
    ],
    redact: redactor(known),
    scrub: scrubber(rules, env, known),
  };
}

/** One hit for each secret that a file gains. History counts only for the secrets that the head no longer shows. */
function firstSightings(secrets: Secret[]): Secret[] {
  const kept: Secret[] = [];
  for (const hit of secrets.toSorted(byPrecedence))
    if (!kept.some((earlier) => standsFor(earlier, hit))) kept.push(hit);
  return kept;
}

function standsFor(earlier: Secret, hit: Secret): boolean {
  const [was, is] = [earlier.passage, hit.passage];
  // Two rules can take more or less of one secret.
  if (was === is && earlier.first <= hit.last && hit.first <= earlier.last) {
    return earlier.secret.includes(hit.secret) || hit.secret.includes(earlier.secret);
  }
  if (earlier.secret !== hit.secret) return false;
  // A local branch's description is its commit messages.
  if (is.kind === "description") return true;
  return was.path === is.path || Boolean(is.sha && is.path && !was.sha && was.path);
}

const byWeight = (a: Secret, b: Secret) => weights.indexOf(b.weight) - weights.indexOf(a.weight);
const isGeneric = ({ rule }: Hit) => Number(rule === "generic-api-key");

/** A lighter or excused copy of a secret must not stand for another, and gitleaks reports in no fixed order. */
const byPrecedence = (a: Secret, b: Secret) =>
  byWeight(a, b) ||
  Number(a.passage.kind === "description") - Number(b.passage.kind === "description") ||
  (a.passage.sha ?? "").localeCompare(b.passage.sha ?? "") ||
  Number(hasAllowComment(a)) - Number(hasAllowComment(b)) ||
  isGeneric(a) - isGeneric(b) ||
  a.first - b.first ||
  b.rule.localeCompare(a.rule);

/** What the diff shows of the base. Moving or reformatting a secret that is there leaks nothing new. */
const baseLines = (passages: Passage[]): string =>
  textOf(passages.filter(({ sha }) => !sha).flatMap(({ lines }) => lines.filter(({ added }) => !added)));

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
  linesOf(hit).some(allowsItself) || allowsNext(hit.passage.lines[hit.first - 1]);

const lineOf = ({ passage, first }: Hit): number => (passage.path && passage.lines[first]?.line) || 0;

const kinds = {
  names: { place: "a file's name", cure: "rename the file in the commit that named it" },
  description: { place: "the title, description or branch name", cure: "take it out of there" },
};

function locationOf(hit: Hit): string {
  const { path, sha, kind } = hit.passage;
  if (kind) return kinds[kind].place;
  return sha ? `${path || "the message"} in commit ${sha.slice(0, 7)}` : `${path}:${lineOf(hit)}`;
}

function draftOf(hit: Secret): Draft {
  const { path, sha, kind } = hit.passage;
  // A description is not merged, and editing it may start no run that would lift a block.
  const weight = kind === "description" && hit.weight === "leak" ? "doubt" : hit.weight;
  const where = kind ? kinds[kind].place : sha && (path ? "an earlier commit" : "a commit message");
  const history = sha
    ? `It is in ${locationOf(hit)}${path ? ": a later commit removed it, but history keeps it" : ""}. `
    : "";
  const inFile = sha ? "rewrite that commit" : "take it out of the commits and read it from the environment instead";
  const cure = `rotate it, then ${kind ? kinds[kind].cure : inFile}`;
  const advice =
    weight === "leak"
      ? `Treat it as leaked: ${cure}.`
      : weight === "doubt"
        ? `If it is real, ${cure}. If it is not, a maintainer can dismiss this finding or sign off.`
        : "It looks like an example. If it is real, rotate it.";
  return {
    subject: hit.secret,
    path,
    line: sha ? 0 : lineOf(hit),
    blocking: weight === "leak",
    ...(weight === "doubt" && { needsSignOff: true }),
    title: `${weight === "leak" ? "Secret" : "Possible secret"}${where ? ` in ${where}` : ""} (${hit.rule})`,
    detail: history + advice,
  };
}
