import { steersBuild } from "../../src/triage/tests.js";
import { added } from "./changes.js";

test.each([
  ["package.json", '"jest": { "testMatch": ["none"] },', true],
  ["package.json", '"pretest": "rm -r test",', true],
  ["pyproject.toml", 'addopts = "--collect-only"', true],
  ["vitest.config.ts", "passWithNoTests: true,", true],
  ["package.json", '"description": "A test of nerves",', false],
])("%s gains %s: the panel reads it is %s", (path, line, expected) => {
  expect(steersBuild({ ...added(path, line), status: "modified" })).toBe(expected);
});
