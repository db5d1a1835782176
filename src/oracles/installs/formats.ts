import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import type { ReadFormat } from "./declared.js";
import { at, contentLines, entries, textAt, values } from "./fields.js";
import { repository } from "./origins.js";
import * as npm from "./npm.js";
import * as others from "./others.js";
import * as python from "./python.js";

/** Words in the name of a setting that says where packages come from, whom to trust, or what to run. */
const riskySetting =
  /registr|repositor|source|channel|index|links|mirror|proxy|url|host|scopes|ssl|cert|^ca(file)?$|checksum|integrity|script|shell|option|^git$|config|plugin|pnpmfile|buil[dt]|path|preload|extensions|^(package-)?lock(file)?$|local|[$\\]/i;

const isRisky = ([key, value]: [string, unknown]) => riskySetting.test(key) || JSON.stringify(value).includes("://");

/** Each key of an INI file with its section and all its values. An indented line may go on with the value above it. */
function iniEntries(content: string): [string, string[]][] {
  const found = new Map<string, string[]>();
  let section = "";
  let last: string[] = [];
  for (const line of contentLines(content).filter((each) => !each.startsWith(";"))) {
    const [, header, rest = line] = /^\[([^\]]*)\]\s*(.*)/.exec(line) ?? [];
    section = header === undefined ? section : `${header}.`;
    const [, key, value = ""] = /^("[^"]*"|[^\s=]+?)(?:\s*=\s*|:?\s+|$)(.*)/.exec(rest) ?? [];
    if (key === undefined) continue;
    if (!value) last.push(rest);
    // A key can hold an address or a password, and is shown.
    const name = section + (/^\W*\/\/|:\/\//.test(key) ? "registry credentials" : key.replaceAll('"', ""));
    if (!found.has(name)) found.set(name, []);
    last = found.get(name) ?? [];
    last.push(key, value);
  }
  return [...found];
}

const iniSettings: ReadFormat = (content) => ({ settings: iniEntries(content).filter(isRisky) });

const yamlSettings: ReadFormat = (content) => ({
  settings: entries(parseYaml(content, npm.yamlOptions)).filter(isRisky),
});

const tomlSettings: ReadFormat = (content) => ({
  settings: entries(parseToml(content))
    .flatMap(([key, value]): [string, unknown][] =>
      Array.isArray(value) || typeof value !== "object"
        ? [[key, value]]
        : entries(value).map(([inner, each]) => [`${key}.${inner}`, each]),
    )
    .filter(isRisky),
});

const submodules: ReadFormat = (content) => ({
  settings: iniEntries(content).filter(([key]) => !/\.(shallow|ignore|branch|fetchRecurseSubmodules)$/i.test(key)),
});

/** Another `rev` of the same repository is a version bump. */
const preCommitRepositories: ReadFormat = (content) => ({
  packages: values(at(parseYaml(content, npm.yamlOptions), "repos")).map((entry) => {
    return { name: "a pre-commit hook", isUnnamed: true, from: repository(textAt(entry, "repo") ?? "") };
  }),
});

/** For a program or a template: the lines that match, in any order. */
function matchingLines(name: string, pattern: RegExp): ReadFormat {
  return (content) => {
    const lines = contentLines(content).filter((line) => pattern.test(line));
    return { settings: [[name, lines.sort()]] };
  };
}

const named = (names: string) =>
  new RegExp(`(^|/)(${names.replaceAll(".", "\\.").replaceAll("*", "[^/]*").replace(/\s+/g, "|")})$`, "i");

const lists: [string, ReadFormat][] = [
  ["package-lock.json npm-shrinkwrap.json", npm.npmLock],
  ["pnpm-lock.yaml", npm.pnpmLock],
  ["yarn.lock", npm.yarnLock],
  ["bun.lock bun.lockb", npm.bunLock],
  ["package.json", npm.packageJson],
  ["package.yaml", npm.packageYaml],
  ["pnpm-workspace.yaml", npm.pnpmWorkspace],
  ["uv.lock poetry.lock pdm.lock pylock*.toml", python.pythonLock],
  ["Pipfile.lock", python.pipfileLock],
  ["Pipfile", python.pipfile],
  ["pyproject.toml", python.pyproject],
  ["*requirements*.(txt|in) constraints*.txt requirements/*.(txt|in)", python.requirements],
  ["setup.py setup.cfg", matchingLines("hooks or sources", /cmdclass|dependency_links|index.url|\w ?@ ?[\w+]+:\/\//)],
  ["Cargo.lock", others.cargoLock],
  ["Cargo.toml", others.cargoManifest],
  ["Gemfile*.lock *.gemfile.lock gems.locked", others.gemLock],
  ["Gemfile *.gemfile gems.rb", others.gemfile],
  ["*.gemspec", matchingLines("extensions", /\.extensions\b/)],
  ["go.mod go.work", others.goModule],
  ["go.sum go.work.sum", others.goSum],
  ["composer.lock", others.composerLock],
  ["composer.json", others.composerJson],
  ["deno.lock mix.lock pubspec.lock Podfile.lock Package.resolved flake.lock", others.addresses],
  ["(gradle|maven)-wrapper.properties", others.addressesIn(/^\s*\w+Url\b.*/gm)],
  ["pom.xml", others.addressesIn(/<(pluginR|r)epository>[^]{0,2000}?<\/url>/g)],
  ["*.gradle *.gradle.kts", others.addressesIn(/\b(maven|ivy)\s*[({][^})]{0,500}|\bapply\W+from\b.*/g)],
  ["Podfile Package.swift", others.addressesIn(/^\s*(source|pod)\b.*|:(git|podspec)\b.*|\burl:.*/gm)],
  ["pubspec(_overrides)?.yaml", others.addressesIn(/^ +(git|url|hosted):.*/gm)],
  ["mix.exs", others.mixManifest],
  ["deno.jsonc? import_map.json", others.addressesIn(/"(imports|scopes)"\s*:[^}]*/g)],
  ["environment.ya?ml", others.addressesIn(/^\s*-.*/gm)],
  ["tox.ini", others.addressesIn(/^[^#\n]*(index.?(url|server)|find.links|git\+).*/gim)],
  ["rust-toolchain(.toml)?", matchingLines("the toolchain's path", /^path\s*=/)],
  ["(Docker|Container)file(.(?!md$)*)? *.Dockerfile", others.imageRegistries],
  [".gitmodules", submodules],
  [".pre-commit-config.ya?ml", preCommitRepositories],
];

/** Each configures the installer in its folder, so that moving or deleting it is a change too. */
const configs: [string, ReadFormat][] = [
  [".npmrc .yarnrc .?pip.(conf|ini) .pypirc .lfsconfig", iniSettings],
  [".yarnrc.yml .bundle/config .gemrc .condarc", yamlSettings],
  [".?bunfig.toml poetry.toml pdm.toml", tomlSettings],
  ["uv.toml", python.uvConfig],
  [".cargo/config(.toml)?", others.cargoConfig],
  ["nuget.config .mvn/settings.xml", matchingLines("package sources", /<(add|clear|package|url|mirrorOf)\b|value=/)],
];

const formats = [
  ...lists.map(([names, read]) => ({ path: named(names), read, isConfig: false })),
  ...configs.map(([names, read]) => ({ path: named(names), read, isConfig: true })),
];

/** How to read a file that tells an installer what to fetch or run, if this is one. */
export const formatOf = (path: string) => formats.find((format) => format.path.test(path));

/** A template parses as nothing, so its lines are compared. */
export const template: ReadFormat = matchingLines(
  "hooks or sources",
  /"((pre|post)?install|prepare)"\s*:|\b(registry|index-url|git)\b["']?\s*[=:]|git\+|@ ?https?:/,
);
