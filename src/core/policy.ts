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
