import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { sandboxOf } from "../../src/sandbox/sandbox.js";
import { afterTest, gitEnv, scratchDir } from "../support/scratch.js";

/** A new folder with these files. Those that start with `#!` can be run. */
export function folderOf(files) {
  const dir = scratchDir();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
    if (text.startsWith("#!")) chmodSync(join(dir, path), 0o755);
  }
  return dir;
}

export const noSandbox = { findConfiner: async () => ({ kind: "none", cause: "missing", why: "There is none." }) };

/** A sandbox that lasts for the test. `confined` gives the result of the last command. */
export function open(repo, { env = {}, ...options } = {}) {
  const sandbox = sandboxOf(repo.dir, repo.git("rev-parse", "HEAD"), { PATH: gitEnv.PATH, ...env }, options);
  afterTest(() => sandbox.dispose());
  const confined = async (commands, overlay = {}, seconds = 60) =>
    (await sandbox.runConfined([commands].flat(), seconds, new Map(Object.entries(overlay)))).at(-1);
  return { ...sandbox, confined };
}
