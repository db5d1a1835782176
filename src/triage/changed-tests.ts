import { posix } from "node:path";
import type { Config } from "../config/schema.js";
import { addedLines, pathsOf, type ChangedFile } from "../core/change.js";
import { isFixture, isTest, kindOf, matcher } from "./paths.js";
import { measureSize } from "./size.js";
import { hasTestCase } from "./tests.js";

/** The parts of a change that decide whether its tests notice it. */
export interface TestedChange {
  /** The source files whose lines changed. */
  sources: ChangedFile[];
  /** What is added to or edited among the tests, helpers and snapshots included. */
  tests: ChangedFile[];
  /** All that is put back as it is on the base. A test can be about a setting or a template too. */
  product: ChangedFile[];
}

/** Nothing unless `commands.testFile` is set, and the change both alters source and writes test code. */
export function testedChange(files: ChangedFile[], config: Config): TestedChange | undefined {
  if (!config.commands.testFile) return undefined;
  const ignored = matcher(config.ignore);
  const edited = files.filter(({ hunks }) => hunks.length > 0);
  const sources = edited.filter(({ path }) => kindOf(path) === "source" && !ignored(path));
  const ofTests = edited.filter(({ path }) => isTest(path) && !isFixture(path));
  // Lines that only moved, from one test file to another too, are not fresh.
  if (sources.length === 0 || measureSize(ofTests).fresh === 0) return undefined;
  // Rust keeps unit tests in the source file, where they cannot be run against the base.
  if (sources.some((file) => addedLines(file).some(({ text }) => /^\s*#\[(\w+::)?test\b/.test(text)))) return undefined;
  return {
    sources,
    tests: ofTests.filter(({ status }) => status !== "removed"),
    product: files.filter((file) => pathsOf(file).every((path) => ["source", "config"].includes(kindOf(path)))),
  };
}

/** The file that a runner is given for this one: a snapshot's test, or else itself. */
export const testFileOf = (path: string): string => path.replace(/__snapshots__\/([^/]+)\.snap$/, "$1");

/** Whether it is a test by itself, and no helper. */
export const isRunnableTest = (path: string, text: string): boolean =>
  /[._-](test|spec)\.\w+$|^test_[^.]*\.py$/i.test(posix.basename(path)) || hasTestCase(text);
