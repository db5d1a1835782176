import { addedLines, pathsOf, removedLines, type ChangedFile } from "../core/change.js";
import { anyOf, plural } from "../text/words.js";
import { isTest, matcher } from "./paths.js";

const assertion = anyOf([
  /\b(assert\w{0,30}|verify|(ASSERT|EXPECT)_\w{1,20}|XCTAssert\w{0,20})[ .(!](?!\(?([tT]rue|1)(\)|\s*$))/,
  // Neither Rust's `.expect("…")` nor `expect(true)` tests anything.
  /(?<![\w.])expect[ .(](?!(true|1)\))|\.expect\((?!")/,
  /\.should\b|\bpytest\.(raises|warns)\(|\b(require|Assert)\.[A-Z]/,
  /\bt\.(Error|Fatal|Fail|is|true|equal|deepEqual|throws)\w{0,5}\(/,
]);
const testCase = anyOf([
  /(?<![\w.])(it|test)(\.each\b|\(| ["'])|\bdef test|\bfunc Test/,
  /@(Test|ParameterizedTest)\b|#\[(tokio::)?test\]|\[(Fact|Theory|Test)\]/,
]);
const skip = anyOf([
  /\b(it|test|describe|suite)\.(skip|skipIf|todo|failing|fails|fixme|only)\b|\b(xit|xtest|xdescribe)[( ]/,
  /\bpytest\.(mark\.)?(skip|xfail)|\bunittest\.(skip|expectedFailure)|\b(skipTest|markTestSkipped|this\.skip)\(/,
  /\b[tb]\.[Ss]kip|@(Disabled|Ignore)\b|#\[ignore\b|\bSkip = "|\b(skip|todo): (true|["'])/,
]);
const comment = /^(\/\/|\/\*|\*|#(?!\[)|--)/;

function count(lines: string[], pattern: RegExp): number {
  return lines.filter((line) => pattern.test(line) && !comment.test(line.trimStart())).length;
}

export const hasTestCase = (text: string): boolean => count(text.split("\n"), testCase) > 0;

/** Rust keeps its unit tests in the source file. */
const containsTests = (file: ChangedFile) => pathsOf(file).some((path) => isTest(path) || path.endsWith(".rs"));

/**
 * How the change weakens the tests, in words. Counts are net over all files, so a test that only moved is not lost.
 * It reads text: an assertion that was loosened in place looks like one that was corrected.
 */
export function weakensTests(files: ChangedFile[]): string | undefined {
  const retired = files.find((file) => file.previousPath && isTest(file.previousPath) && !isTest(file.path));
  if (retired) return `renames ${retired.previousPath} so that it is no longer a test`;

  const tests = files.filter(containsTests).map((file) => ({
    file,
    added: addedLines(file).map(({ text }) => text),
    removed: removedLines(file),
  }));
  const signs = [
    { pattern: skip, direction: 1, verb: "adds", noun: "skip" },
    { pattern: testCase, direction: -1, verb: "removes", noun: "test" },
    { pattern: assertion, direction: -1, verb: "removes", noun: "assertion" },
  ];
  for (const { pattern, direction, verb, noun } of signs) {
    const losses = tests.map(({ added, removed }) => direction * (count(added, pattern) - count(removed, pattern)));
    const net = losses.reduce((sum, loss) => sum + loss, 0);
    if (net > 0) return `${verb} ${plural(net, noun)} (${tests[losses.indexOf(Math.max(...losses))]?.file.path})`;
  }

  const deleted = files.find((file) => file.status === "removed" && isTest(file.path));
  const replaced = files.some((file) => isTest(file.path) && file.additions >= (deleted?.deletions ?? 0) / 2 + 1);
  return deleted && !replaced ? `deletes ${deleted.path}` : undefined;
}

const testCommands = [
  { path: /(^|\/)(package|composer)\.json$/, line: /^\s*"(pre|post)?test(:[^"]*)?"\s*:/ },
  {
    path: /(^|\/)((GNU)?makefile|justfile|tox\.ini|Taskfile\.ya?ml)$/i,
    line: /\b(py|r|c)?(tests?|spec|jest|vitest)\b/,
  },
];

const runnerConfig =
  /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|(tox|pytest)\.ini|conftest\.py|\.rspec|\.mocharc\.\w+|(jest|vitest)\.config\.\w+)$/;
const selectsTests = anyOf([
  /\b(passWithNoTests|test(Match|Regex|PathIgnorePatterns|NamePattern)|testpaths|norecursedirs|collect_ignore\w{0,5})\b/,
  /--(collect-only|deselect|ignore|dry-run|exclude-pattern)\b|\baddopts\b|"pretest"/,
]);

/** Whether it rewrites the command that runs the tests, the settings that pick them, or code that runs when the package is installed. */
export function steersBuild(file: ChangedFile): boolean {
  if (/(^|\/)(build\.rs|setup\.py|extconf\.rb)$/.test(file.path)) return true;
  const picksTests = ({ text }: { text: string }) => selectsTests.test(text);
  if (file.status === "modified" && runnerConfig.test(file.path) && addedLines(file).some(picksTests)) return true;
  const pattern = testCommands.find(({ path }) => path.test(file.path))?.line;
  if (!pattern) return false;
  const bare = (text: string) => text.trim().replace(/,$/, "");
  const kept = new Set(addedLines(file).map(({ text }) => bare(text)));
  return removedLines(file).some((line) => pattern.test(line) && !kept.has(bare(line)));
}

/** The settings of the tools that build and run tests. */
export const isTestConfig = matcher([
  "{package.json,deno.json*,bunfig.toml,tsconfig*.json,.babelrc*,.swcrc,.npmrc,.mocharc*,.taprc,setupTests.*}",
  "{jest,vitest,vite,playwright,cypress,karma,ava,babel}.{config,conf,setup,workspace}.*",
  "{conftest.py,sitecustomize.py,noxfile.py,pyproject.toml,setup.cfg,{pytest,.pytest,tox}.ini,pytest.toml}",
  "{Makefile,justfile,Taskfile.y*ml,Rakefile,.rspec,phpunit.xml*,CMakeLists.txt,Cargo.toml,pom.xml,build.gradle*}",
]);

/** Whether the file can change how a test ends without being part of it. */
export const configuresTests = (file: ChangedFile): boolean =>
  steersBuild(file) ||
  pathsOf(file).some((path) => isTestConfig(path) || /setup[^/]*\.[cm]?[jt]s$|(^|\/)__mocks__\//i.test(path));
