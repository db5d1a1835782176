import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const [ofTest, ofFile, folders] = [[], [], []];

/** Runs a clean-up, which may be async and may assert, when the test ends. */
export const afterTest = (cleanup) => void ofTest.push(cleanup);

/** Runs a synchronous clean-up when the test file or script ends. */
export const atEnd = (cleanup) => void ofFile.push(cleanup);

export async function endTest() {
  for (const cleanup of ofTest.splice(0).reverse()) await cleanup();
}

export const endFile = () =>
  Promise.all(
    ofFile
      .splice(0)
      .reverse()
      .map((cleanup) => cleanup()),
  );

// Folders last as long as the process, since a module that keeps one may serve many test files.
process.once("exit", () => {
  endFile();
  folders.forEach(removeDir);
});

export const removeDir = (dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });

export function scratchDir(label = "test") {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), `converge-${label}-`)));
  folders.push(dir);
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
