import { runInNewContext } from "node:vm";
import { parse } from "smol-toml";
import { z } from "zod";
import { gitleaksConfigPath, gitleaksIgnorePath, type Policy } from "../../core/policy.js";
import { hitsOf, linesOf, textOf, type Hit, type Passage } from "./passages.js";

const strings = z.array(z.string()).optional();
const Allowlist = z.looseObject({
  paths: strings,
  regexes: strings,
  stopwords: strings,
  regexTarget: z.string().optional(),
  condition: z.string().optional(),
  targetRules: strings,
});
const allowing = { allowlist: Allowlist.optional(), allowlists: z.array(Allowlist).optional() };
const Rule = z.looseObject({
  id: z.string().optional(),
  path: z.string().optional(),
  regex: z.string().optional(),
  secretGroup: z.number().optional(),
  entropy: z.number().optional(),
  keywords: strings,
  ...allowing,
});
const Rules = z.looseObject({
  extend: z
    .looseObject({ path: z.string().optional(), useDefault: z.boolean().optional(), disabledRules: strings })
    .optional(),
  rules: z.array(Rule).optional(),
  ...allowing,
});

/** A gitleaks config. */
export type Rules = z.infer<typeof Rules>;
type Allowlist = z.infer<typeof Allowlist>;

export const defaultRules: Rules = { extend: { useDefault: true } };

/** The default branch's config. `gap` says which part of it cannot be applied. */
export function readRules(policy: Policy): { rules: Rules; gap?: string } {
  const text = policy.get(gitleaksConfigPath)?.trim();
  if (!text) return { rules: defaultRules };
  try {
    const rules = Rules.parse(parse(text));
    const { path, ...extend } = rules.extend ?? {};
    // To gitleaks, a config that only allows things has no rules, and everything is clean.
    const useDefault = extend.useDefault === true || Boolean(path) || !rules.rules?.some(({ regex }) => regex);
    return {
      rules: { ...rules, extend: { ...extend, useDefault } },
      gap: path && `the rules in ${path}, which ${gitleaksConfigPath} extends: move them into ${gitleaksConfigPath}`,
    };
  } catch {
    return { rules: defaultRules, gap: `the default branch's ${gitleaksConfigPath} is not a valid gitleaks config` };
  }
}

/** Text that is on its way out may come from any file, so a rule for some paths applies to it. */
export const forAnyPath = (rules: Rules): Rules => ({
  ...rules,
  rules: rules.rules?.map((rule) => (rule.regex ? { ...rule, path: undefined } : rule)),
});

const posixClasses: Record<string, string> = {
  alnum: "a-zA-Z0-9",
  alpha: "a-zA-Z",
  digit: "0-9",
  lower: "a-z",
  upper: "A-Z",
  xdigit: "0-9a-fA-F",
  space: "\\s",
  word: "\\w",
};

function fromGo(pattern: string, flags = ""): RegExp {
  const source = pattern
    .replace(/\(\?[ims]+\)/g, "")
    .replace(/\(\?[ims-]+:/g, "(?:")
    .replaceAll("(?P<", "(?<")
    .replace(/\[:(\w+):\]/g, (all, name: string) => posixClasses[name] ?? all)
    .replace(/\\[Az]/g, (anchor) => (anchor === "\\A" ? "^" : "$"));
  const asked = [..."ims"].filter((flag) => new RegExp(String.raw`\(\?[ims]*${flag}`).test(pattern));
  return new RegExp(source, flags + asked.join(""));
}

/** Go's patterns cannot backtrack without end. Ours can, so they need a time limit. */
const inTime = <T>(work: () => T): T => runInNewContext("work()", { work }, { timeout: 2000 }) as T;

/** Which of `texts` a pattern in Go's syntax matches. */
function matches(pattern: string, texts: string[]): boolean[] {
  const regex = fromGo(pattern);
  return inTime(() => texts.map((text) => regex.test(text)));
}

/** The config's own rules, for when gitleaks is not there to apply them. */
export function matchOwnRules({ rules = [] }: Rules, passages: Passage[]): Hit[] {
  if (!rules.some(({ regex }) => regex)) return [];
  const texts = passages.map((passage) => ({ passage, text: textOf(passage.lines) }));
  const lowered = texts.map(({ text }) => text.toLowerCase());
  return rules.flatMap(({ id = "", regex, path, keywords = [], secretGroup, entropy = 0 }) => {
    if (!regex) return [];
    const [pattern, paths] = [fromGo(regex, "g"), fromGo(path ?? "")];
    const hasKeyword = (i: number) => keywords.some((word) => lowered[i]?.includes(word.toLowerCase()));
    const hitsIn = ({ passage, text }: (typeof texts)[number]) => {
      const found = [...text.matchAll(pattern)].map((result) => {
        const [match, ...groups] = result;
        const secret = (secretGroup ? groups[secretGroup - 1] : groups.find(Boolean)) ?? match;
        return { rule: id, match, secret, start: result.index + match.indexOf(secret) };
      });
      return hitsOf(passage, text, found).filter(({ secret }) => secret && entropyOf(secret) >= entropy);
    };
    const wanted = texts.filter((_, i) => keywords.length === 0 || hasKeyword(i));
    return inTime(() => wanted.filter(({ passage }) => paths.test(passage.path)).flatMap(hitsIn));
  });
}

function entropyOf(text: string): number {
  const shares = [...new Set(text)].map((character) => (text.split(character).length - 1) / text.length);
  return shares.reduce((sum, share) => sum - share * Math.log2(share), 0);
}

/** Many configs copy the default's unanchored `gitleaks.toml`, which must not cover `gitleaks.toml.js`. */
const comparable = (path: string) => path.replace(/gitleaks(?=.toml.)/gi, "_");

/** Scanned files are named by their index in `paths`. This makes the config's path patterns mean those names. */
export function forNumberedFiles(rules: Rules, paths: string[]): Rules {
  function translate(pattern: string): string {
    const indexes = matches(pattern, paths.map(comparable)).flatMap((hit, index) => (hit && paths[index] ? index : []));
    return String.raw`(?:^|[/\\])(?:${indexes.join("|") || "none"})\.[\w.]+$`;
  }
  const inList = (list: Allowlist) => ({ ...list, paths: list.paths?.map(translate) });
  const inLists = ({ allowlist, allowlists }: Pick<Rules, "allowlist" | "allowlists">) => ({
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
export function isAllowed({ extend, rules = [], ...global }: Rules, hit: Hit): boolean {
  // secretlint has one rule for a vendor, such as `github`, where gitleaks has `github-pat` and others.
  const isItsRule = (id = "") => id === hit.rule || id.startsWith(`${hit.rule}-`);
  if (extend?.disabledRules?.some(isItsRule)) return true;
  const lists = [global, ...rules.filter(({ id }) => isItsRule(id))]
    .flatMap(({ allowlist, allowlists = [] }) => [allowlist ?? {}, ...allowlists])
    .filter(({ targetRules }) => targetRules?.some(isItsRule) ?? true);
  return lists.some(({ paths, regexes, stopwords, regexTarget, condition, commits }) => {
    const line = textOf(linesOf(hit));
    // A login is allowed by its password or by its whole URL.
    const url = hit.login ? line.split(/[\s"'`]|=(?=[\w+]+:\/\/)/).filter((word) => word.includes(hit.match)) : [];
    const targets = regexTarget === "line" ? [line] : [regexTarget === "match" ? hit.match : hit.secret, ...url];
    const checks = [
      paths?.some((pattern) => matches(pattern, [comparable(hit.passage.path)])[0]),
      regexes?.some((pattern) => matches(pattern, targets).includes(true)),
      stopwords?.some((word) => hit.secret.toLowerCase().includes(word.toLowerCase())),
      commits === undefined ? undefined : false,
    ].filter((check) => check !== undefined);
    return checks.includes(true) && !(condition?.toUpperCase() === "AND" && checks.includes(false));
  });
}

/** Reads `[commit:]file:rule:line`. The rule is left aside, as the two scanners name theirs differently. */
export function ignoreList(policy: Policy, commits: string[]): (path: string, line: number) => boolean {
  const places = (policy.get(gitleaksIgnorePath) ?? "").split("\n").flatMap((entry) => {
    const [, commit, path, line] = /^(?:([0-9a-f]{40}):)?(?:\.\/)?(.+):[^:]+:(\d+)$/.exec(entry.trim()) ?? [];
    return path && (!commit || commits.includes(commit)) ? `${path}:${line}` : [];
  });
  const ignored = new Set(places);
  return (path, line) => ignored.has(`${path}:${line}`);
}
