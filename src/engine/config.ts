import { parseConfig } from "../config/parse.js";
import { defaultConfig, type Config } from "../config/schema.js";
import { pathsOf, type Change } from "../core/change.js";
import { configPaths, configText, type Policy } from "../core/policy.js";

/** A change that touches nothing but a broken config is judged by the defaults, or it could never be merged. */
export async function configFor(policy: Policy, readChange: () => Promise<Change>): Promise<Config> {
  try {
    return parseConfig(configText(policy));
  } catch (error) {
    const paths = (await readChange()).files.flatMap(pathsOf);
    if (paths.length > 0 && paths.every((path) => configPaths.includes(path))) return defaultConfig;
    throw error;
  }
}
