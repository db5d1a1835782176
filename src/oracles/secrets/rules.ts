import { parse } from "smol-toml";
import { z } from "zod";
import { gitleaksConfigPath, gitleaksIgnorePath, type Policy } from "../../core/policy.js";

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
const GitleaksConfig = z.looseObject({
  extend: z
    .looseObject({ path: z.string().optional(), useDefault: z.boolean().optional(), disabledRules: strings })
    .optional(),
  rules: z.array(Rule).optional(),
  ...allowing,
});

/** A gitleaks config. */
export type GitleaksConfig = z.infer<typeof GitleaksConfig>;
export type Allowlist = z.infer<typeof Allowlist>;

export const defaultRules: GitleaksConfig = { extend: { useDefault: true } };

/** The default branch's config. `gap` says which part of it cannot be applied. */
export function readGitleaksConfig(policy: Policy): { rules: GitleaksConfig; gap?: string } {
  const text = policy.get(gitleaksConfigPath)?.trim();
  if (!text) return { rules: defaultRules };
  try {
    const rules = GitleaksConfig.parse(parse(text));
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
export const forAnyPath = (config: GitleaksConfig): GitleaksConfig =>
  config.rules
    ? { ...config, rules: config.rules.map((rule) => (rule.regex ? { ...rule, path: undefined } : rule)) }
    : config;

/** Reads `[commit:]file:rule:line`. The rule is left aside, as the two scanners name theirs differently. */
export function ignoreList(policy: Policy, commits: string[]): (path: string, line: number) => boolean {
  const places = (policy.get(gitleaksIgnorePath) ?? "").split("\n").flatMap((entry) => {
    const [, commit, path, line] = /^(?:([0-9a-f]{40}):)?(?:\.\/)?(.+):[^:]+:(\d+)$/.exec(entry.trim()) ?? [];
    return path && (!commit || commits.includes(commit)) ? `${path}:${line}` : [];
  });
  const ignored = new Set(places);
  return (path, line) => ignored.has(`${path}:${line}`);
}
