import { messageOf } from "../../core/errors.js";
import { gitleaksConfigPath } from "../../core/policy.js";
import { gitleaks } from "./gitleaks.js";
import { findGitleaks } from "./locate.js";
import type { Hit, Passage } from "./passages.js";
import { isAllowed, matchOwnRules, type Rules } from "./rules.js";
import { weigh, type Weight } from "./weigh.js";

export type Secret = Hit & { weight: Weight };

interface Scan {
  /** The best scanner that ran. */
  scanner: string;
  secrets: Secret[];
  unscanned: string[];
  /** Why the repository's own rules were applied by nothing. */
  rulesFailure?: string;
}

const notApplied = (error: unknown) => `${gitleaksConfigPath} could not be applied: ${messageOf(error)}`;

/** Each scanner knows things that the other does not, so both run, side by side. */
export async function scan(passages: Passage[], rules: Rules, env: NodeJS.ProcessEnv): Promise<Scan> {
  const program = findGitleaks(env);
  const unscanned: string[] = [];
  const [external, builtIn] = await Promise.all([
    program &&
      gitleaks(program, passages, rules).catch((error) => void unscanned.push(`gitleaks failed: ${messageOf(error)}`)),
    import("./secretlint.js").then(({ secretlint }) => secretlint(passages)),
  ]);

  let own: Hit[] = [];
  let rulesFailure: string | undefined;
  try {
    if (!external) own = matchOwnRules(rules, passages);
  } catch (error) {
    unscanned.push((rulesFailure = notApplied(error)));
  }

  let inProcess = weighed([...own, ...builtIn]);
  try {
    inProcess = inProcess.filter((hit) => !isAllowed(rules, hit));
  } catch (error) {
    unscanned.push(notApplied(error));
  }
  const secrets = [...weighed(external || []), ...inProcess];
  return { scanner: external ? "gitleaks" : "secretlint", secrets, unscanned, rulesFailure };
}

const weighed = (hits: Hit[]): Secret[] =>
  hits.map((hit) => ({ ...hit, weight: weigh(hit) })).filter(({ weight }) => weight !== "noise");
