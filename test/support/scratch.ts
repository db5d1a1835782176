import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathWithSandbox, unconfinedEnv } from "../tools.js";

const [ofTest, ofFile, folders, lastingFolders] = [[], [], [], []];

/** Runs a clean-up, which may be async and may assert, when the test ends. */
export const afterTest = (cleanup) => void ofTest.push(cleanup);

/** Runs a synchronous clean-up when the test file or script ends. */
export const atEnd = (cleanup) => void ofFile.push(cleanup);

export async function endTest() {
  for (const cleanup of ofTest.splice(0).reverse()) await cleanup();
}

const runAll = (cleanups) =>
  cleanups
    .splice(0)
    .reverse()
    .map((cleanup) => cleanup());
const removal = { recursive: true, force: true, maxRetries: 3 };

export async function endFile() {
  await Promise.all(runAll(ofFile));
  await Promise.all(folders.splice(0).map((dir) => rm(dir, removal)));
}

process.once("exit", () => {
  runAll(ofFile);
  for (const dir of [...folders, ...lastingFolders]) rmSync(dir, removal);
});

/** A folder that goes when the test file or script ends. A `lasting` one is for a module that many test files share. */
export function scratchDir(label = "test", { lasting = false } = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), `converge-${label}-`)));
  (lasting ? lastingFolders : folders).push(dir);
  return dir;
}

/** Keeps the developer's own git settings (signing, hooks, diff drivers) out of the tests. */
export const gitEnv = {
  PATH: pathWithSandbox(),
  ...unconfinedEnv(),
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Alice",
  GIT_AUTHOR_EMAIL: "alice@example.com",
  GIT_COMMITTER_NAME: "Alice",
  GIT_COMMITTER_EMAIL: "alice@example.com",
};
