import { runOracles } from "../../src/oracles/scan.js";
import { noGitleaks } from "./support.js";

export const readerOf = (head) => ({
  read: async (paths) => new Map(paths.filter((path) => head[path] !== undefined).map((path) => [path, head[path]])),
});

/** Runs the oracles on changed files as given. `head` holds the texts that can be read. */
export const judgeFiles = (files, head = {}) =>
  runOracles({
    change: { files, commits: [], steps: [], gaps: [] },
    policy: new Map(),
    reader: readerOf(head),
    reports: [],
    env: noGitleaks(),
  });
