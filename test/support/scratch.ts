import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const cleanups = [];
const cleanUp = () =>
  cleanups
    .splice(0)
    .reverse()
    .forEach((cleanup) => cleanup());

// Jest hands tests a copy of `process` whose exit event never fires; scripts have no `afterAll`.
if (globalThis.afterAll) globalThis.afterAll(cleanUp);
else process.once("exit", cleanUp);

/** Runs a synchronous clean-up when the test file or script ends. */
export const atEnd = (cleanup) => void cleanups.push(cleanup);

export const removeDir = (dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });

export function scratchDir(label = "test") {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), `converge-${label}-`)));
  atEnd(() => removeDir(dir));
  return dir;
}

/** Keeps the developer's own git settings (signing, hooks, diff drivers) out of the tests. */
export const gitEnv = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_AUTHOR_NAME: "Alice",
  GIT_AUTHOR_EMAIL: "alice@example.com",
  GIT_COMMITTER_NAME: "Alice",
  GIT_COMMITTER_EMAIL: "alice@example.com",
};
