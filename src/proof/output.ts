import { anyOf, clip } from "../text/words.js";

// Reading a test runner's report of a failure.

const assertion = anyOf([
  /AssertionError|ERR_ASSERTION|AssertionFailedError|expect\((received|jest\.fn\(\)|mock)[^)]*\)\./,
  /\nE +(assert |Failed: DID NOT RAISE)|assertion .*failed|Failed asserting|Assert\.\w+\(\) Failure/,
  /\n +\w+_test\.go:\d+: |\n +expected:? .*\n+ +(got|to)\b|Minitest::Assertion|\nFailure:\n/,
]);
const errorName = /\b[A-Z]\w*(?:Error|Exception)\b|\bpanic/;

export const isAtAssertion = (output: string): boolean => assertion.test(`\n${output}`);

/** Enough to tell a test that still shows its defect from one that no longer fits the code. */
export const kindOfFailure = (output: string): string | undefined =>
  isAtAssertion(output) ? "assertion" : errorName.exec(output)?.[0];

const tapDetails = /^( +)---\n((?:\1.*\n|\n)*?)\1\.\.\.$/gm;
const totals = /^\s*(1\.\.\d+|[#ℹ] (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) [\d.]+)$/;

/** What TAP says of one test, as an error is usually printed: its name, its message, the values and the place. */
function withoutTap(whole: string, indent: string, details: string): string {
  const fields = details.replace(new RegExp(`^${indent}`, "gm"), "").split(/^(?=\w+:)/m);
  const field = (key: string) => fields.find((each) => each.startsWith(`${key}:`))?.trimEnd();
  const value = (key: string) =>
    field(key)
      ?.replace(/^\w+:( \|-?)?\s*/, "")
      .replace(/^(['"])(.*)\1$/, "$2");
  if (!field("error")) return field("duration_ms") ? "" : whole;
  const stack =
    value("stack")
      ?.split("\n")
      .map((line) => `  at ${line.trim()}`) ?? [];
  return [`${value("name") ?? "Error"}: ${value("error")}`, field("expected"), field("actual"), ...stack].join("\n");
}

const shownLines = 14;
const shownCharacters = 900;

/** The lines from where the failure is first named. Redact first: a cut can hide a secret from the scanner. */
export function failureIn(output: string): string {
  const lines = output
    .replace(tapDetails, withoutTap)
    .split("\n")
    .filter((line) => line.trim() && !totals.test(line) && !/^\s*(at )?.*\b(node:|node_modules\/)/.test(line));
  const starts = [/^(>|E) {2,}/, /^\W*(error: |[\w.]*(Error|Exception)\b)/, assertion, errorName, /FAIL|not ok/];
  const first = starts.map((start) => lines.findIndex((line) => start.test(line))).find((index) => index >= 0);
  const shown = first === undefined ? lines.slice(-shownLines) : lines.slice(first, first + shownLines);
  return clip(shown.map((line) => clip(line, 300)).join("\n"), shownCharacters);
}
