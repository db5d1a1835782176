import { configOf } from "../config/layers.js";
import type { Config } from "../config/schema.js";
import { pathsOf, type Change } from "../core/change.js";
import { ConvergeError, messageOf } from "../core/errors.js";
import { looksLikeConfig, ownerConfigKey, type Policy } from "../core/policy.js";

const whereToFix = "The config is read from the default branch: fix it there, in a change that touches nothing else.";

/** A change that touches nothing but a broken config is judged without it, or it could never be merged. */
export async function configFor(policy: Policy, readChange: () => Promise<Change>): Promise<Config> {
  try {
    return configOf(policy);
  } catch (error) {
    const paths = (await readChange()).files.flatMap(pathsOf);
    if (paths.length === 0 || !paths.every(looksLikeConfig))
      throw new ConvergeError(`${messageOf(error)} ${whereToFix}`, { cause: error });
    return configOf(new Map([...policy].filter(([path]) => path === ownerConfigKey)));
  }
}
