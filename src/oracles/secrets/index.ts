import { setImmediate } from "node:timers/promises";
import type { Change, ChangedFile } from "../../core/change.js";
import { messageOf } from "../../core/errors.js";
import type { Finding } from "../../core/finding.js";
import { gitleaksConfigPath, type Policy } from "../../core/policy.js";
import { toFindings, type Draft } from "../findings.js";
import { hasTextName } from "../languages.js";
import { gitleaks } from "./gitleaks.js";
import { findGitleaks } from "./locate.js";
import { linesOf, loosePassage, passagesOf, textOf, type Hit, type Passage } from "./passages.js";
import { redactor, type Redact, type Scrub } from "./redact.js";
import { defaultRules, ignoreList, isAllowed, readRules, type Rules } from "./rules.js";
import { weigh } from "./weigh.js";

interface Scan {
  scanner: string;
  hits: Hit[];
  unscanned: string[];
}

const mostHits = 5000;

const isSecret = (hit: Hit) => weigh(hit) !== "noise";

export async function scanSecrets(
  change: Change,
  policy: Policy,
  env: NodeJS.ProcessEnv,
): Promise<{ scanner: string; findings: Finding[]; unscanned: string[]; redact: Redact; scrub: Scrub }> {
  const { rules, gap } = readRules(policy);
  const passages = passagesOf(change);
  const { scanner, hits: all, unscanned } = await scan(passages, rules, env);
  const hits = all.slice(0, mostHits).filter(isSecret);
  if (all.length > mostHits) unscanned.push(`possible secrets past the first ${mostHits}`);
  if (gap) unscanned.push(gap);

  const commits = change.commits.map(({ sha }) => sha);
  const isIgnored = ignoreList(policy, commits);
  const fresh = firstSightings(hits).filter((hit) => !isIgnored(hit.passage.path, lineOf(hit)));
  const onBase = baseLines(passages);
  const isLeak = (hit: Hit) => weigh(hit) === "leak" && !onBase.includes(hit.secret);
  const excused = fresh.filter((hit) => hasAllowComment(hit) && isLeak(hit));
  const reported = fresh.filter((hit) => !hasAllowComment(hit) && !onBase.includes(hit.secret));
  const drafts = reported.map((hit) => draftOf(hit, isLeak(hit)));

  return {
    scanner,
    findings: toFindings("secrets", drafts),
    unscanned: [
      ...unscanned,
      ...excused.map((hit) => `${placeOf(hit)} has a possible secret (${hit.rule}) under an allow comment`),
      ...[change, ...change.steps].flatMap(({ files }) => files.flatMap(whyUnreadable)),
    ],
    redact: redactor(hits),
    scrub,
  };
}

let batch: { texts: Set<string>; redact: Promise<Redact> } | undefined;

/** Redacts the secrets in any text, such as a CI log or a prompt. Texts that come together share one scan. */
export async function scrub(text: string): Promise<string> {
  const texts = batch?.texts ?? new Set();
  texts.add(text);
  batch ??= { texts, redact: scanBatch(texts) };
  return (await batch.redact)(text);
}

async function scanBatch(texts: Set<string>): Promise<Redact> {
  await setImmediate();
  batch = undefined;
  const { hits } = await scan(
    [...texts].map((text) => loosePassage(text)),
    defaultRules,
    process.env,
  );
  return redactor(hits.filter(isSecret));
}

async function scan(passages: Passage[], rules: Rules, env: NodeJS.ProcessEnv): Promise<Scan> {
  const program = findGitleaks(env);
  if (!program) return scanInProcess(passages, rules);
  try {
    return { scanner: "gitleaks", hits: await gitleaks(program, passages, rules), unscanned: [] };
  } catch (error) {
    // What the other scanner finds still blocks, and is still redacted.
    return { ...(await scanInProcess(passages, rules)), unscanned: [`gitleaks failed: ${messageOf(error)}`] };
  }
}

async function scanInProcess(passages: Passage[], rules: Rules): Promise<Scan> {
  const { secretlint } = await import("./secretlint.js");
  const hits = await secretlint(passages);
  try {
    return { scanner: "secretlint", hits: hits.filter((hit) => !isAllowed(rules, hit)), unscanned: [] };
  } catch (error) {
    return {
      scanner: "secretlint",
      hits,
      unscanned: [`${gitleaksConfigPath} could not be applied: ${messageOf(error)}`],
    };
  }
}

/** One hit for each secret that a file gains. History counts only for the secrets that the head no longer shows. */
function firstSightings(hits: Hit[]): Hit[] {
  const added = hits.filter((hit) => linesOf(hit).some((line) => line.added));
  const atHead = new Set(added.filter(({ passage }) => !passage.sha).map(({ secret }) => secret));
  const sightings = new Map<string, Hit>();
  for (const hit of added.toSorted(byPrecedence)) {
    const key = `${hit.passage.path}\n${hit.secret}`;
    const isEcho = hit.passage.sha && hit.passage.path && atHead.has(hit.secret);
    if (!isEcho && !sightings.has(key)) sightings.set(key, hit);
  }
  return [...sightings.values()];
}

/** An excused copy of a secret must not stand for a bare one, and gitleaks reports in no fixed order. */
const byPrecedence = (a: Hit, b: Hit) =>
  Number(hasAllowComment(a)) - Number(hasAllowComment(b)) ||
  (a.passage.sha ?? "").localeCompare(b.passage.sha ?? "") ||
  a.first - b.first ||
  a.rule.localeCompare(b.rule);

/** What the diff shows of the base. Moving or reformatting a secret that is there leaks nothing new. */
const baseLines = (passages: Passage[]): string =>
  textOf(passages.filter(({ sha }) => !sha).flatMap(({ lines }) => lines.filter(({ added }) => !added)));

function hasAllowComment(hit: Hit): boolean {
  const above = hit.passage.lines[hit.first - 1]?.text ?? "";
  return /gitleaks:allow|secretlint-disable/.test(textOf(linesOf(hit))) || /secretlint-disable(?!-line)/.test(above);
}

const lineOf = ({ passage, first }: Hit): number => passage.lines[first]?.line ?? 0;

function placeOf(hit: Hit): string {
  const { path, sha } = hit.passage;
  if (!sha) return `${path}:${lineOf(hit)}`;
  return `${path || "the message"} in commit ${sha.slice(0, 7)}`;
}

function draftOf(hit: Hit, blocking: boolean): Draft {
  const { path, sha } = hit.passage;
  const where = sha ? (path ? " in an earlier commit" : " in a commit message") : "";
  const history = sha
    ? `It is in ${placeOf(hit)}${path ? ": a later commit removed it, but history keeps it" : ""}. `
    : "";
  const cure = sha ? "rewrite that commit" : "take it out of the commits and read it from the environment instead";
  return {
    subject: hit.secret,
    path,
    line: sha ? 0 : lineOf(hit),
    blocking,
    title: `${blocking ? "Secret" : "Possible secret"}${where} (${hit.rule})`,
    detail: blocking
      ? `${history}Treat it as leaked: rotate it, then ${cure}.`
      : `${history}It looks like an example. If it is real, rotate it.`,
  };
}

function whyUnreadable({ path, status, opaque }: ChangedFile): string[] {
  if (status === "removed") return [];
  if (opaque === "too-large") return [`${path} is too large`];
  return opaque === "binary" && hasTextName(path) ? [`${path} is named like text but holds binary data`] : [];
}
