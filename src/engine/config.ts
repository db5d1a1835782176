import { configOf } from "../config/layers.js";
import type { Config } from "../config/schema.js";
import { pathsOf, type Change } from "../core/change.js";
import { configPaths, misnamedConfigs, ownerConfigKey, type Policy } from "../core/policy.js";

const isConfig = (path: string) => configPaths.includes(path) || misnamedConfigs([path]).length > 0;

/** A change that touches nothing but a broken config is judged without it, or it could never be merged. */
export async function configFor(policy: Policy, readChange: () => Promise<Change>): Promise<Config> {
  try {
    return configOf(policy);
  } catch (error) {
    const paths = (await readChange()).files.flatMap(pathsOf);
    if (paths.length === 0 || !paths.every(isConfig)) throw error;
    return configOf(new Map([...policy].filter(([path]) => path === ownerConfigKey)));
  }
}
