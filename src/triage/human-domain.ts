import type { Config } from "../config/schema.js";
import { pathsOf, type ChangedFile } from "../core/change.js";
import { configPaths, gitleaksConfigPath, gitleaksIgnorePath, isGuideline } from "../core/policy.js";
import { kindOf, matcher } from "./paths.js";
import { isVersionBump } from "./versions.js";

const rooted = (paths: string[]) => matcher(paths.map((path) => `/${path}`));

const ci = rooted([
  ".github/{workflows,actions}",
  "{.ci,.circleci,.buildkite,.woodpecker,.azure-pipelines,.gitlab/ci}",
  "{.gitlab-ci,.travis,.drone,.cirrus,.woodpecker,.appveyor,appveyor}.{yml,yaml}",
  "{azure-pipelines,bitbucket-pipelines,cloudbuild}*.{yml,yaml}",
  "**/Jenkinsfile*",
]);

const migration = matcher(["**/migrations/*", "**/db/{migrate,migration,changelog}/*", "**/alembic/versions/*"]);

const infrastructure = matcher([
  "*.{tf,tfvars,tf.json,tofu,bicep}",
  "{terragrunt.hcl,.terraform.lock.hcl,cdk.json,fly.toml}",
  "{serverless,kustomization,Chart,helmfile,Pulumi,Pulumi.*}.{yml,yaml}",
  "**/{k8s,kubernetes,helm,charts,ansible,cloudformation}/**/*.{yml,yaml,tpl}",
  "/{infra,infrastructure,terraform,deploy}/*",
]);

// A file's own name proves nothing here: Django runs migrations/test_x.py like any other migration.
const fixture = matcher(["/{test,tests}/*", "**/{testdata,__fixtures__,src/test}/*"]);
const isLive = (path: string) => kindOf(path) !== "docs" && !fixture(path);

export const isIrreversible = (path: string): boolean => (migration(path) || infrastructure(path)) && isLive(path);

const rules: { why: string; matches: (path: string) => boolean }[] = [
  { why: "Converge's config", matches: rooted(configPaths) },
  { why: "gitleaks' config", matches: rooted([gitleaksConfigPath, gitleaksIgnorePath]) },
  { why: "guidelines for the model review", matches: isGuideline },
  { why: "code owners", matches: rooted(["CODEOWNERS", "{.github,docs}/CODEOWNERS"]) },
  { why: "repository settings", matches: rooted([".github/settings.{yml,yaml}"]) },
  { why: "CI configuration", matches: (path) => ci(path) && isLive(path) },
  { why: "a migration", matches: (path) => migration(path) && isLive(path) },
  { why: "infrastructure", matches: (path) => infrastructure(path) && isLive(path) },
];

/** `dependabot` in the config names `dependabot[bot]`, but `renovate[bot]` never names a person called `renovate`. */
function isExemptBump(files: ChangedFile[], bots: string[], author: string): boolean {
  const names = bots.map((bot) => bot.toLowerCase().replace(/^@/, "")).flatMap((bot) => [bot, `${bot}[bot]`]);
  const isLockUpdate = (file: ChangedFile) => file.status === "modified" && kindOf(file.path) === "lock";
  return names.includes(author.toLowerCase()) && files.every((file) => isLockUpdate(file) || isVersionBump(file));
}

/** The paths that need a sign-off under G8. `why` is a noun phrase, such as "a migration". */
export function pathsNeedingSignOff(
  files: ChangedFile[],
  config: Config,
  author: string,
): { path: string; why: string }[] {
  const { paths, exemptBots } = config.humanDomain;
  if (isExemptBump(files, exemptBots, author)) return [];
  const all = [...rules, { why: "listed in humanDomain.paths", matches: matcher(paths) }];
  return [...new Set(files.flatMap(pathsOf))].flatMap((path) => {
    const rule = all.find(({ matches }) => matches(path));
    return rule ? [{ path, why: rule.why }] : [];
  });
}
