import { setImmediate } from "node:timers/promises";
import { ConvergeError, messageOf } from "../../core/errors.js";
import { gitleaksConfigPath } from "../../core/policy.js";
import { gitleaks } from "./gitleaks.js";
import { findGitleaks } from "./install.js";
import { rate, type Rating } from "./rating.js";
import { redactor, spellingsOf, type Redact, type Scrub } from "./redact.js";
import { defaultRules, forAnyPath, type GitleaksConfig } from "./rules.js";
import { plainSnippet, type Hit, type Snippet } from "./snippets.js";

export type Secret = Hit & { rating: Rating };

const notApplied = (error: unknown) => `${gitleaksConfigPath} could not be applied: ${messageOf(error)}`;

export const loadSecretlint = () => import("./secretlint.js");

/** Each scanner knows things that the other does not, so both run, side by side. `scanner` is the best that ran. */
export async function runScanners(snippets: Snippet[], rules: GitleaksConfig, env: NodeJS.ProcessEnv) {
  // The library for Go's patterns is loaded only for a repository that has a config.
  const ownRules = rules === defaultRules ? undefined : await import("./own-rules.js");
  const program = findGitleaks(env);
  const paths = snippets.map(({ path }) => path);
  const unscanned: string[] = [];
  const runGitleaks = async () =>
    program && gitleaks(program, snippets, ownRules?.forNumberedFiles(rules, paths) ?? rules);
  const [external, builtIn] = await Promise.all([
    runGitleaks().catch((error) => void unscanned.push(`gitleaks failed: ${messageOf(error)}`)),
    loadSecretlint().then(({ secretlint }) => secretlint(snippets)),
  ]);

  let own: Hit[] = [];
  /** Set where neither gitleaks nor we could apply the repository's own rules. */
  let rulesFailure: string | undefined;
  try {
    if (ownRules && !external) own = ownRules.matchOwnRules(rules, snippets);
  } catch (error) {
    unscanned.push((rulesFailure = notApplied(error)));
  }

  let inProcess = rated([...own, ...builtIn]);
  try {
    if (ownRules) inProcess = ownRules.withoutAllowed(rules, inProcess);
  } catch (error) {
    unscanned.push(notApplied(error));
  }
  const secrets = [...rated(external || []), ...inProcess];
  return { scanner: external ? "gitleaks" : "secretlint", secrets, unscanned, rulesFailure };
}

const rated = (hits: Hit[]): Secret[] =>
  hits.map((hit) => ({ ...hit, rating: rate(hit) })).filter(({ rating }) => rating !== "noise");

/** Redacts `known` and whatever the scanners find in any text. Texts that come together share one scan, and none is scanned twice. */
export function scrubber(rules: GitleaksConfig, env: NodeJS.ProcessEnv, known: string[] = []): Scrub {
  let batch: { texts: Set<string>; redact: Promise<Redact> } | undefined;
  const scanned = new Map<string, Promise<Redact>>();

  async function scanBatch(texts: Set<string>): Promise<Redact> {
    await setImmediate();
    batch = undefined;
    const snippets = [...texts].map((text) => plainSnippet(text));
    const { secrets, rulesFailure } = await runScanners(snippets, forAnyPath(rules), env);
    if (rulesFailure) throw new ConvergeError(`${rulesFailure}. Correct the rule, or install gitleaks.`);
    return redactor([...known, ...secrets.flatMap(spellingsOf)]);
  }

  function scan(text: string): Promise<Redact> {
    const texts = batch?.texts ?? new Set();
    texts.add(text);
    batch ??= { texts, redact: scanBatch(texts) };
    scanned.set(text, batch.redact);
    return batch.redact;
  }

  return async (text) => (await (scanned.get(text) ?? scan(text)))(text);
}
