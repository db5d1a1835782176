import { addedLines, pathsOf, removedLines, type ChangedFile } from "../core/change.js";
import { plural } from "../report/text.js";
import { isTest } from "./paths.js";

const assertion =
  /\b(assert\w{0,30}|expect|verify|(ASSERT|EXPECT)_\w{1,20}|XCTAssert\w{0,20})[ .(!]|\.should\b|\bpytest\.(raises|warns)\(|\bt\.(Error|Fatal|Fail|is|true|equal|deepEqual|throws)\w{0,5}\(|\b(require|Assert)\.[A-Z]/;
const testCase =
  /\b(it|test)(\.each\b|\(| ["'])|\bdef test|\bfunc Test|@(Test|ParameterizedTest)\b|#\[(tokio::)?test\]|\[(Fact|Theory|Test)\]/;
const skip =
  /\b(it|test|describe|suite)\.(skip|skipIf|todo|failing|fails|fixme|only)\b|\b(xit|xtest|xdescribe)[( ]|\bpytest\.(mark\.)?(skip|xfail)|\bunittest\.(skip|expectedFailure)|\b(skipTest|markTestSkipped|this\.skip)\(|\b[tb]\.Skip|@(Disabled|Ignore)\b|#\[ignore\b|\bSkip = "|\b(skip|ignore): true\b/;
const tautology = /\b(expect|assert|assertTrue|assert!)\((true|1)\)|\bassert (True|1)\s*$/i;
const comment = /^(\/\/|\/\*|\*|#(?!\[)|--)/;

function count(lines: string[], pattern: RegExp): number {
  const matches = lines.filter((line) => pattern.test(line) && !comment.test(line.trimStart()));
  return matches.filter((line) => pattern !== assertion || !tautology.test(line)).length;
}

/** Rust keeps its unit tests in the source file. */
const holdsTests = (file: ChangedFile) => pathsOf(file).some((path) => isTest(path) || path.endsWith(".rs"));

/**
 * How the change weakens the tests, in words. Counts are net over all files, so a test that only moved is not lost.
 * It reads text: an assertion that was loosened in place looks like one that was corrected.
 */
export function weakensTests(files: ChangedFile[]): string | undefined {
  const retired = files.find((file) => file.previousPath && isTest(file.previousPath) && !isTest(file.path));
  if (retired) return `renames ${retired.previousPath} so that it is no longer a test`;

  const tests = files.filter(holdsTests).map((file) => ({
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
