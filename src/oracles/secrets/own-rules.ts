import { runInNewContext } from "node:vm";
import { RE2JS } from "re2js";
import type { Allowlist, GitleaksConfig } from "./rules.js";
import { hitsOf, hitLines, textOf, type Hit, type Snippet } from "./snippets.js";

/** One search takes linear time, but finding every match in a long text can still hold the event loop. */
const withTimeLimit = <T>(work: () => T): T => runInNewContext("work()", { work }, { timeout: 2000 }) as T;

type PatternTest = (pattern: string, text: string) => boolean;

/** Tests patterns in Go's syntax. It remembers its answers, as thousands of hits can be on one line. */
function patternTester(): PatternTest {
  const compiled = new Map<string, { regex: RE2JS; answers: Map<string, boolean> }>();
  return (pattern, text) => {
    const known = compiled.get(pattern) ?? { regex: RE2JS.compile(pattern), answers: new Map<string, boolean>() };
    compiled.set(pattern, known);
    if (!known.answers.has(text)) known.answers.set(text, known.regex.test(text));
    return known.answers.get(text) === true;
  };
}

/** The config's own rules, for when gitleaks is not there to apply them. */
export function matchOwnRules({ rules = [] }: GitleaksConfig, snippets: Snippet[]): Hit[] {
  if (!rules.some(({ regex }) => regex)) return [];
  const texts = snippets.map((snippet) => ({ snippet, text: textOf(snippet.lines) }));
  const lowered = texts.map(({ text }) => text.toLowerCase());
  return rules.flatMap(({ id = "", regex, path, keywords = [], secretGroup, entropy = 0 }) => {
    if (!regex) return [];
    const [pattern, paths] = [RE2JS.compile(regex), RE2JS.compile(path ?? "")];
    const hasKeyword = (i: number) => keywords.some((word) => lowered[i]?.includes(word.toLowerCase()));
    const hitsIn = ({ snippet, text }: (typeof texts)[number]) => {
      const found = [...pattern.matchAll(text)].map((result) => {
        const [match, ...groups] = result;
        const secret = (secretGroup ? groups[secretGroup - 1] : groups.find(Boolean)) ?? match;
        return { rule: id, match, secret, start: (result.index ?? 0) + match.indexOf(secret) };
      });
      return hitsOf(snippet, text, found).filter(({ secret }) => secret && entropyOf(secret) >= entropy);
    };
    const wanted = texts.filter((_, i) => keywords.length === 0 || hasKeyword(i));
    // A test is much faster than a search for groups, and most texts have no match.
    const matching = () => wanted.filter(({ snippet, text }) => paths.test(snippet.path) && pattern.test(text));
    return withTimeLimit(() => matching().flatMap(hitsIn));
  });
}

function entropyOf(text: string): number {
  const shares = [...new Set(text)].map((character) => (text.split(character).length - 1) / text.length);
  return shares.reduce((sum, share) => sum - share * Math.log2(share), 0);
}

/** Many configs copy the default's unanchored `gitleaks.toml`, which must not cover `gitleaks.toml.js`. */
const comparable = (path: string) => path.replace(/gitleaks(?=.toml.)/gi, "_");

/** Scanned files are named by their index in `paths`. This makes the config's path patterns mean those names. */
export function forNumberedFiles(rules: GitleaksConfig, paths: string[]): GitleaksConfig {
  const matches = patternTester();
  function translate(pattern: string): string {
    const indexes = paths.flatMap((path, index) => (matches(pattern, comparable(path)) && path ? index : []));
    return String.raw`(?:^|[/\\])(?:${indexes.join("|") || "none"})\.[\w.]+$`;
  }
  const inList = (list: Allowlist) => ({ ...list, paths: list.paths?.map(translate) });
  const inLists = ({ allowlist, allowlists }: Pick<GitleaksConfig, "allowlist" | "allowlists">) => ({
    allowlist: allowlist && inList(allowlist),
    allowlists: allowlists?.map(inList),
  });
  return {
    ...rules,
    ...inLists(rules),
    rules: rules.rules?.map((rule) => ({ ...rule, ...inLists(rule), path: rule.path && translate(rule.path) })),
  };
}

/** The config's allowlists, applied for the scanners that cannot read them. */
export function withoutAllowed<T extends Hit>(config: GitleaksConfig, hits: T[]): T[] {
  const matches = patternTester();
  return hits.filter((hit) => !isAllowed(config, hit, matches));
}

function isAllowed({ extend, rules = [], ...global }: GitleaksConfig, hit: Hit, matches: PatternTest): boolean {
  // secretlint has one rule for a vendor, such as `github`, where gitleaks has `github-pat` and others.
  const isItsRule = (id = "") => id === hit.rule || id.startsWith(`${hit.rule}-`);
  if (extend?.disabledRules?.some(isItsRule)) return true;
  const lists = [global, ...rules.filter(({ id }) => isItsRule(id))]
    .flatMap(({ allowlist, allowlists = [] }) => [allowlist ?? {}, ...allowlists])
    .filter(({ targetRules }) => targetRules?.some(isItsRule) ?? true);
  return lists.some(({ paths, regexes, stopwords, regexTarget, condition, commits }) => {
    const line = textOf(hitLines(hit));
    // A login is allowed by its password or by its whole URL.
    const url = hit.login ? line.split(/[\s"'`]|=(?=[\w+]+:\/\/)/).filter((word) => word.includes(hit.match)) : [];
    const targets = regexTarget === "line" ? [line] : [regexTarget === "match" ? hit.match : hit.secret, ...url];
    const checks = [
      paths?.some((pattern) => matches(pattern, comparable(hit.snippet.path))),
      regexes?.some((pattern) => targets.some((target) => matches(pattern, target))),
      stopwords?.some((word) => hit.secret.toLowerCase().includes(word.toLowerCase())),
      commits === undefined ? undefined : false,
    ].filter((check) => check !== undefined);
    return checks.includes(true) && !(condition?.toUpperCase() === "AND" && checks.includes(false));
  });
}
