import picomatch from "picomatch";
import type { Config } from "../config/schema.js";
import { pathsOf, type ChangedFile } from "../core/change.js";
import { guidelinePaths, isGuideline } from "../core/policy.js";
import { anyOf } from "../text/words.js";
import { isVersionBump } from "./versions.js";

type PathKind = "source" | "config" | "test" | "docs" | "lock" | "generated" | "asset";

const lockFiles = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock cargo.lock go.sum
   go.work.sum poetry.lock pdm.lock uv.lock pipfile.lock gemfile.lock composer.lock mix.lock pubspec.lock podfile.lock
   package.resolved packages.lock.json gradle.lockfile flake.lock`.split(/\s+/),
);

const guidelineNames = new Set([...guidelinePaths, "GEMINI.md", "SKILL.md"].map((path) => nameOf(path)));

const testFolder = /(^|\/)(tests?|specs?|e2e|testdata|__(tests|mocks|snapshots|fixtures)__|\w+[._-]tests)\//i;
const testName = /[._-](test|spec)\.\w+$|^test_[^.]*\.py$|^(conftest|tests)\.py$|\.snap$/;
const testClass = /[a-z\d]Tests?\.(java|kt|scala|cs|php|swift)$/;

const markup = /\.(md|markdown|rst|adoc|asciidoc)$/;
/** In capitals only: scripts/license-check and bin/history are programs. */
const notice =
  /(^|\/)(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CHANGELOG|CHANGES|HISTORY|NEWS)(-[A-Z]+)?(\.txt)?$/;
/** Prose in these folders is input to a program or to a coding agent. */
const proseThatRuns =
  /(^|\/)(prompts?|templates?|skills|\.claude|\.cursor|\.github\/(instructions|agents|workflows))\//i;

const asset = /\.(png|jpe?g|gif|webp|avif|ico|bmp|woff2?|ttf|otf|eot|mp[34]|webm|ogg|wav|pdf)$/;
const runnable =
  /\.([cm]?[jt]sx?|pyc?|rb|php|pl|lua|sh|bash|ps1|bat|go|rs|java|kt|cs|c|cc|cpp|jar|class|so|dll|exe|node|wasm)$/;
const sourceMap = /\.([cm]?js|css|ts)\.map$/;
const settings = /\.(jsonc?|ya?ml|toml|xml|ini|cfg|conf|properties|txt|mod)$|^\.[\w-]+$/;

function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1).toLowerCase();
}

/** What is not known to be inert is source: a bundle, a vendored library and a script under docs/ all run. */
export function kindOf(path: string): PathKind {
  const name = nameOf(path);
  if (lockFiles.has(name)) return "lock";
  if (guidelineNames.has(name) || isGuideline(path)) return "config";
  if (asset.test(name)) return "asset";
  if (sourceMap.test(name)) return "generated";
  if (markup.test(name) || notice.test(path)) return proseThatRuns.test(path) ? "config" : "docs";
  if (testFolder.test(path) || testName.test(name) || testClass.test(path)) return "test";
  return settings.test(name) ? "config" : "source";
}

export const isTest = (path: string): boolean => kindOf(path) === "test";

const sureTestFolder =
  /^(tests?|e2e|\w+[._-]tests)\/|(^|\/)(src\/test\/(java|kotlin|scala|resources)|testdata|__\w+__)\//i;

/** Only a folder's name says that it is a test, and products have folders called `spec` or `test` too. */
const mayBeProduct = (path: string): boolean =>
  isTest(path) && !testName.test(nameOf(path)) && !testClass.test(path) && !sureTestFolder.test(path);

/** Sample input for tests, which nothing installs or runs and which may be wrong on purpose. */
export const isFixture = (path: string): boolean => /(^|\/)_*(fixtures?|testdata)_*\//.test(path);

/** As in .gitignore, a bare name matches at any depth and a folder matches all that it holds. */
function expand(glob: string): string[] {
  const typed = glob.replace(/\/$/, "").replace(/(?<![\\@?!*+])\(([^()|]*)\)/g, "\\($1\\)");
  const rooted = typed.includes("/") ? typed.replace(/^\.?\//, "") : `**/${typed}`;
  return [rooted, `${rooted}/**`].filter(Boolean);
}

/** Letter case does not matter. A glob that starts with "!" takes paths out again, from its own list only. */
export function matcher(list: readonly (string | string[])[]): (path: string) => boolean {
  const globs = list.filter((item) => typeof item === "string");
  const nested = list.filter((item) => typeof item !== "string").map(matcher);
  const compile = (some: string[]) => picomatch(some.flatMap(expand), { dot: true, flags: "is", windows: false });
  const included = compile(globs.filter((glob) => !glob.startsWith("!")));
  const excluded = compile(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path) => (included(path) && !excluded(path)) || nested.some((matches) => matches(path));
}

/** Whether the file, under one of its names, holds nothing that runs. Binary test data counts: no critic can read it. */
export function isInert(path: string, file: ChangedFile): boolean {
  const kind = kindOf(path);
  // Text under an image's name is no image, and an interpreter does not mind the name.
  if (kind === "asset") return file.hunks.length === 0;
  if (kind === "test") return file.opaque === "binary" && !runnable.test(nameOf(path));
  return kind === "docs" || kind === "lock" || kind === "generated";
}

/** What the critics must read. Both paths of a rename count. */
export function reviewable(files: ChangedFile[], config: Config): ChangedFile[] {
  const ignored = matcher(config.ignore);
  const sensitive = matcher(config.sensitivePaths);
  return files.filter((file) => {
    const paths = pathsOf(file).filter((path) => !ignored(path));
    if (file.opaque === "binary" && file.status === "removed") return false;
    if (paths.some(sensitive)) return true;
    return paths.some((path) => !isInert(path, file)) && !isVersionBump(file);
  });
}

const topic = anyOf([
  /o?auth[nz]?|authenticat\w+|authori[sz]\w+|log(in|out)|sign(in|up)|sso|saml|oidc|mfa|totp|sessions?|cookies?/,
  /permissions?|acls?|rbac|sudo|secur(e|ity)|csrf|xsrf|cors|csp|saniti[sz]\w+/,
  /crypto(graphy)?|(en|de|b)crypt\w*|ciphers?|hmac|jw[tkse]s?|tls|ssl|passw(or)?ds?|credentials?|secrets?/,
  /payments?|payouts?|billing|invoices?|refunds?|stripe|wallets?/,
]);
const sensitiveWord = new RegExp(`^(${topic.source})$`);

/** Whole words only, so that `author.ts` is not about auth while `JWTAuthFilter.java` is. */
function wordsOf(path: string): string[] {
  return path.split(/[^a-zA-Z]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/).map((word) => word.toLowerCase());
}

function isSensitive(path: string): boolean {
  const runs = ["source", "config"].includes(kindOf(path)) || mayBeProduct(path);
  return runs && wordsOf(path).some((word) => sensitiveWord.test(word));
}

/** The paths, old or new, where a small mistake is costly. */
export function sensitivePaths(files: ChangedFile[], config: Config): string[] {
  const listed = matcher(config.sensitivePaths);
  return files.flatMap(pathsOf).filter((path) => listed(path) || isSensitive(path));
}
