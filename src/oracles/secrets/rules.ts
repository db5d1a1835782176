import { runInNewContext } from "node:vm";
import { parse } from "smol-toml";
import { z } from "zod";
import { gitleaksConfigPath, gitleaksIgnorePath, type Policy } from "../../core/policy.js";
import { linesOf, textOf, type Hit } from "./passages.js";

const strings = z.array(z.string()).optional();
const Allowlist = z.looseObject({
  paths: strings,
  regexes: strings,
  stopwords: strings,
  regexTarget: z.string().optional(),
  condition: z.string().optional(),
});
const allowing = { allowlist: Allowlist.optional(), allowlists: z.array(Allowlist).optional() };
const Rule = z.looseObject({ path: z.string().optional(), regex: z.string().optional(), ...allowing });
const Rules = z.looseObject({
  extend: z.looseObject({ path: z.string().optional(), useDefault: z.boolean().optional() }).optional(),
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

/** Which of `texts` a pattern in Go's syntax matches. Go cannot backtrack without end, so we need a time limit. */
function matches(pattern: string, texts: string[]): boolean[] {
  const source = pattern
    .replace(/\(\?[ims]+\)/g, "")
    .replace(/\(\?[ims-]+:/g, "(?:")
    .replaceAll("(?P<", "(?<")
    .replace(/\\[Az]/g, (anchor) => (anchor === "\\A" ? "^" : "$"));
  const regex = new RegExp(source, /\(\?[ms]*i/.test(pattern) ? "i" : "");
  return runInNewContext("texts.map((text) => regex.test(text))", { regex, texts }, { timeout: 2000 }) as boolean[];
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

/** The config's global allowlists, applied for the scanner that cannot read them. */
export function isAllowed({ allowlist, allowlists = [] }: Rules, hit: Hit): boolean {
  const lists = [allowlist ?? {}, ...allowlists].filter((list) => !list.targetRules);
  return lists.some(({ paths, regexes, stopwords, regexTarget, condition, commits }) => {
    const target = regexTarget === "line" ? textOf(linesOf(hit)) : hit.secret;
    const checks = [
      paths?.some((pattern) => matches(pattern, [comparable(hit.passage.path)])[0]),
      regexes?.some((pattern) => matches(pattern, [target])[0]),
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
