import { configOf } from "../config/layers.js";
import type { Config } from "../config/schema.js";
import { pathsOf, type Change } from "../core/change.js";
import { looksLikeConfig, ownerConfigKey, type Policy } from "../core/policy.js";

/** A change that touches nothing but a broken config is judged without it, or it could never be merged. */
export async function configFor(policy: Policy, readChange: () => Promise<Change>): Promise<Config> {
  try {
    return configOf(policy);
  } catch (error) {
    const paths = (await readChange()).files.flatMap(pathsOf);
    if (paths.length === 0 || !paths.every(looksLikeConfig)) throw error;
    return configOf(new Map([...policy].filter(([path]) => path === ownerConfigKey)));
  }
}
