import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { z } from "zod";
import { readText } from "./workflows/read.js";

const Names = z.record(z.string(), z.string()).catch({});
const Manifest = z.object({ scripts: Names, dependencies: Names, devDependencies: Names });

/** How each is found in a test script, the package that it comes in, and how it is given one file. */
const scriptRunners = [
  { word: /\bvitest\b/, name: "vitest", command: "vitest --run" },
  { word: /\breact-scripts test\b/, command: "react-scripts test" },
  { word: /\bjest\b/, name: "jest", command: "jest --runTestsByPath" },
  { word: /\b_?mocha\b/, name: "mocha", command: "mocha" },
  { word: /\bava\b/, name: "ava", command: "ava" },
  { word: /\btap\b/, name: "tap", command: "tap" },
  { word: /\bjasmine\b/, name: "jasmine", command: "jasmine" },
  { word: /\bbun test\b/, command: "bun test" },
  { word: /(?<!(import|loader)[ =])\btsx (?=(.* )?--test\b)/, command: "tsx --test" },
  { word: /\bnode (?=(.* )?--test\b)/, command: "node --test" },
];

/** The options without which a test would not load. Those that pick files or measure coverage are left out. */
const loadingOptions =
  /(?<= )(?:(?:--(?:require|import|(?:experimental-)?loader|config|conditions|preload)|-[rc])[ =][^\s-]\S*|--experimental-(?:strip|transform)-types)/g;
const variable = /(?<=^| )[A-Z_]+=(?:"[^"]*"|'[^']*'|\S+)/g;
const runsScript = /^(?:npm|pnpm|yarn|bun) (?:run )?([\w:-]+)$/;
const builds = /^(?:(?:npm|pnpm|yarn|bun) (?:run )?(?:build|compile|generate)\b|tsc\b(?!.*--noEmit)|tsup\b|rollup\b)/;

function parseManifest(text = ""): z.infer<typeof Manifest> {
  try {
    return Manifest.parse(JSON.parse(text.trim()));
  } catch {
    return Manifest.parse({});
  }
}

function forScripts({ scripts, dependencies, devDependencies }: z.infer<typeof Manifest>): string | undefined {
  const stepsOf = (name: string) => (scripts[name] ?? "").split("&&").map((step) => step.trim());
  const steps = [...stepsOf("pretest"), ...stepsOf("test")].flatMap((step) => {
    const [, name = ""] = runsScript.exec(step) ?? [];
    return scripts[name] && !builds.test(step) ? stepsOf(name) : step;
  });
  for (const [index, step] of steps.entries()) {
    const runner = scriptRunners.find(({ word }) => word.test(step));
    if (!runner) continue;
    const at = step.search(runner.word);
    const [before, after] = [step.slice(0, at), step.slice(at)];
    const modules = before.includes("--experimental-vm-modules") && !before.includes("NODE_OPTIONS");
    const words = [
      ...(before.match(variable) ?? []),
      ...(modules ? ["NODE_OPTIONS=--experimental-vm-modules"] : []),
      runner.command,
      ...(after.match(loadingOptions) ?? []),
      "{file}",
    ];
    // These compile the source themselves, so a `tsc` before them only checks types.
    const isNeeded = (each: string) =>
      builds.test(each) && !(/^tsc\b/.test(each) && /^(vitest|bun|tsx)/.test(runner.command));
    return [...steps.slice(0, index).filter(isNeeded), words.join(" ")].join(" && ");
  }
  const installed = scriptRunners.find(({ name }) => name && (devDependencies[name] ?? dependencies[name]));
  return installed && `${installed.command} {file}`;
}

/** The first program that the command names, and that is neither installed in the project nor on the PATH. */
export async function missingProgramOf(command: string, root: string, env: NodeJS.ProcessEnv) {
  // Such a command decides for itself where its programs are.
  if (/\b(cd|source|PATH)\b|(^|[;&] *)\. /.test(command)) return undefined;
  const virtualenvs = (await readdir(root)).filter((name) => existsSync(join(root, name, "pyvenv.cfg")));
  const own = ["node_modules/.bin", ...virtualenvs.map((name) => `${name}/bin`)].map((folder) => join(root, folder));
  const PATH = [...own, env.PATH].filter(Boolean).join(delimiter);
  const programs = command
    .split("&&")
    .flatMap((step) => /^\w[\w.-]*(?= )/.exec(step.replace(variable, "").trim())?.[0] ?? []);
  return programs.find((name) => spawnSync("/bin/sh", ["-c", 'command -v "$0"', name], { env: { PATH } }).status);
}

const pythonFiles = ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"];

/** A value for `commands.testFile`, from the files at the top of the project. */
export async function suggestTestFile(root: string): Promise<string | undefined> {
  const names = await readdir(root);
  const has = (...some: string[]) => some.some((name) => names.includes(name));
  async function mentions(word: RegExp, paths: string[]): Promise<boolean> {
    return (await Promise.all(paths.map((path) => readText(root, path)))).some((text) => word.test(text ?? ""));
  }
  // These come before package.json, which such a project often has for its front end alone.
  if (has("go.mod", "go.work")) return 'go test "./$(dirname {file})"';
  if (has("Cargo.toml") && !(await mentions(/\b(maturin|setuptools.rust)\b/, pythonFiles)))
    return 'cargo test --offline --workspace --test "$(basename {file} .rs)"';
  const inRequirements = await readdir(join(root, "requirements")).catch(() => []);
  const lists = [
    ...names.filter((name) => /requirements.*\.(txt|in)$|^Pipfile$/.test(name)),
    ...inRequirements.map((name) => `requirements/${name}`),
  ];
  if (has("pytest.ini", "conftest.py") || (await mentions(/\bpytest\b/, [...pythonFiles, ...lists]))) {
    // Unlike `pytest`, this finds a package at the top that is not installed.
    return "python3 -m pytest {file}";
  }
  if (has("manage.py")) return 'python3 manage.py test "$(echo {file} | sed "s/.py$//; s,/,.,g")"';
  if (has(".rspec") || (await mentions(/\brspec\b/, ["Gemfile"]))) return "bundle exec rspec {file}";
  if (has("Gemfile") && has("test")) return "bundle exec ruby -Ilib -Itest {file}";
  if (has("phpunit.xml", "phpunit.xml.dist")) return "vendor/bin/phpunit {file}";
  const scripted = forScripts(parseManifest(await readText(root, "package.json")));
  if (scripted) return scripted;
  if (has("deno.json", "deno.jsonc")) return "deno test --allow-all {file}";
  if (has("bun.lock", "bun.lockb", "bunfig.toml")) return "bun test {file}";
  // A pyproject.toml may only set up a linter.
  const isPackage = has("setup.py") || (await mentions(/^\[(project|tool\.poetry|metadata)\]/m, pythonFiles));
  return isPackage ? "python3 -m unittest {file}" : undefined;
}
