export const configPath = ".github/converge.yml";
export const configPaths = [configPath, ".github/converge.yaml"];

export const guidelinePaths = ["AGENTS.md", "CLAUDE.md", "REVIEW.md", ".github/copilot-instructions.md"];

export const gitleaksConfigPath = ".gitleaks.toml";
export const gitleaksIgnorePath = ".gitleaksignore";

export const policyPaths = [...configPaths, gitleaksConfigPath, gitleaksIgnorePath, ...guidelinePaths];

/** The text of those `policyPaths` that exist, from the default branch: a change cannot alter what judges it. */
export type Policy = ReadonlyMap<string, string>;

export const configText = (policy: Policy): string | undefined =>
  configPaths.map((path) => policy.get(path)).find((text) => text !== undefined);

/** Where a policy keeps the config from the owner's `.github` repository. */
export const ownerConfigKey = "owner:config";

/** A token cannot tell a private `.github` repository from none: both are "unseen". */
export type OwnerConfig = "read" | "none" | "unseen";

/** Those of the paths that look like the config, in a place or a spelling that is not read. */
export const misnamedConfigs = (paths: string[]): string[] =>
  paths.filter(
    (path) =>
      /^(\.github\/)?\.?converge(\.config|rc)?\.(ya?ml|json|toml)(\.txt|\.ya?ml)?\s*$/i.test(path) &&
      !configPaths.includes(path),
  );

export const looksLikeConfig = (path: string): boolean =>
  configPaths.includes(path) || misnamedConfigs([path]).length > 0;
