import { Config, defaultConfig } from "../../src/config/schema.js";
import { kindOf, matcher, reviewable } from "../../src/triage/paths.js";
import { isVersionBump } from "../../src/triage/versions.js";
import { added, binary, deleted, edited, renamed } from "./changes.js";

const kinds = {
  docs: ["README.md", "docs/Guide.RST", "LICENSE-MIT", "CHANGES.txt", "test/README.md"],
  lock: ["package-lock.json", "crates/a/Cargo.lock", "go.sum"],
  generated: ["dist/app.js.map"],
  asset: ["docs/logo.png"],
  test: ["src/a.test.ts", "a_test.go", "tests/util.py", "test_a.py", "src/FooTest.java", "runtime-tests/bun/a.ts"],
  config: ["requirements.txt", "docs/requirements.txt", "CMakeLists.txt", "AGENTS.md", "web/claude.md", "prompts/a.md"],
  source: [
    "docs/conf.py",
    "docs/build.sh",
    "docs/a.mdx",
    "dist/app.min.js",
    "vendor/a.go",
    "api.pb.go",
    "logo.svg",
  ].concat(["scripts/license-check", "bin/history", "README.js", "src/latest.ts", "src/contest/a.ts", "notes.md.js"]),
};

test.each(Object.entries(kinds).flatMap(([kind, paths]) => paths.map((path) => [path, kind])))(
  "%s is of the kind %s",
  (path, kind) => expect(kindOf(path)).toBe(kind),
);

test.each([
  [["*.sql"], "db/a.SQL", true],
  [["billing/"], "src/billing/a.ts", true],
  [["src/billing"], "src/billing/deep/a.ts", true],
  [["./src/**"], "src/.env", true],
  [["/billing"], "src/billing/a.ts", false],
  [["app/(admin)/[id]/**"], "app/(admin)/[id]/page.tsx", true],
  [["src/**"], "src/a\nb/c.ts", true],
  [["gen/**", "!gen/keep.ts"], "gen/keep.ts", false],
  [["!gen/keep.ts"], "src/a.ts", false],
  [[["gen/**"], "!gen/keep.ts"], "gen/keep.ts", true],
  [[["gen/**", "!gen/keep.ts"]], "gen/keep.ts", false],
  [[], "a.ts", false],
])("the globs %j against %j give %s", (globs, path, expected) => expect(matcher(globs)(path)).toBe(expected));

describe("the critics", () => {
  const paths = (files, config = defaultConfig) => reviewable(files, config).map((file) => file.path);

  test("read deleted source, either side of a rename, binaries that run, and text under an image's name", () => {
    const files = [deleted("a.ts"), renamed("b.ts", "b.md"), renamed("c.md", "c.sh"), binary("d.jar"), added("e.png")];
    expect(paths(files)).toEqual(["a.ts", "b.md", "c.sh", "d.jar", "e.png"]);
  });

  test("are spared docs, locks, images, binary test data and deleted binaries", () => {
    const files = [
      edited("a.md"),
      edited("yarn.lock"),
      binary("a.png"),
      binary("test/a.bin"),
      binary("a.so", "removed"),
    ];
    expect(paths(files)).toEqual([]);
  });

  test("skip an ignored path unless the file moves out of it", () => {
    const files = [edited("gen/a.ts"), renamed("gen/b.ts", "src/b.ts")];
    expect(paths(files, Config.parse({ ignore: ["gen/"] }))).toEqual(["src/b.ts"]);
  });

  test("read docs that the config calls sensitive", () => {
    expect(paths([edited("legal/terms.md")], Config.parse({ sensitivePaths: ["legal/**"] }))).toHaveLength(1);
  });
});

describe("a version bump", () => {
  const workflow = ".github/workflows/ci.yml";

  test.each([
    ["package.json", '  "zod": "^4.1.0",', '  "zod": "^4.2.0-beta.1",'],
    ["package.json", '  "version": "1.0.0",\r', '  "version": "1.0.1",\r'],
    ["requirements/dev.txt", "flask[async]==3.0.0  # via app", "flask[async]==3.1.0rc1  # via app"],
    ["pyproject.toml", '  "click>=8.1,<9",', '  "click>=8.2,<10",'],
    ["Cargo.toml", 'log = { version = "0.4.5", optional = true }', 'log = { version = "0.4.8", optional = true }'],
    ["go.mod", "\tgolang.org/x/net v0.1.0 // indirect", "\tgolang.org/x/net v0.2.0 // indirect"],
    ["pom.xml", "  <version>1.2</version>", "  <version>1.3-SNAPSHOT</version>"],
    ["build.gradle.kts", 'api("a.b:c:1.2")', 'api("a.b:c:1.3")'],
    ["Gemfile", 'gem "rails", "~> 7.0"', 'gem "rails", "~> 7.1"'],
    ["Dockerfile", "FROM node:20-slim AS build", "FROM node:22-slim AS build"],
    [workflow, "  - uses: actions/checkout@v4", `  - uses: actions/checkout@${"a".repeat(40)} # v5.0.0`],
  ])("in %s takes %j to %j", (path, before, after) => {
    expect(isVersionBump(edited(path, `${before}\n`, `${after}\n`))).toBe(true);
  });

  test.each([
    ["another name", "package.json", '"zod": "4.1.0"', '"z0d": "4.1.1"'],
    ["another source", "package.json", '"zod": "4.1.0"', '"zod": "github:a/zod#4.1.1"'],
    ["an alias", "package.json", '"zod": "4.1.0"', '"zod": "npm:other@4.1.0"'],
    ["a script", "package.json", '"start": "serve --host 10.0.0.1"', '"start": "serve --host 10.0.0.2"'],
    ["a second entry on the line", "package.json", '"a": "1.0.0"', '"a": "1.0.1", "b": "1.0.0"'],
    ["an added line", "package.json", '"a": "1.0.0",', '"a": "1.0.1",\n"b": "1.0.0",'],
    ["a move to another section", "package.json", '"a": "1.0.0",\n"deps": {', '"deps": {\n"a": "1.0.1",'],
    ["a setting", "pyproject.toml", "fail_under = 90", "fail_under = 9"],
    ["another action", workflow, "uses: a/b1@v1", "uses: a/b2@v1"],
    ["a branch", workflow, "uses: a/b@v1", "uses: a/b@main"],
    ["a command", workflow, "run: sleep 1.0", "run: sleep 9.0"],
    ["a number in code", "src/limits.ts", 'rate = "1.0"', 'rate = "9.0"'],
  ])("is not %s", (_, path, before, after) => {
    expect(isVersionBump(edited(path, `${before}\n`, `${after}\n`))).toBe(false);
  });
});
