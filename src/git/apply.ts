import { chmod, chown, stat } from "node:fs/promises";
import { join } from "node:path";
import { ConvergeError } from "../core/errors.js";
import { listSome } from "../text/words.js";
import { git } from "./git.js";

/** Applies a diff to the working tree, whole or not at all, and only to files that are still as at `head`. */
export async function applyDiff(root: string, head: string, paths: string[], diff: string): Promise<void> {
  const lines = async (args: string[]) => (await git(root, args, { accept: [128] })).split("\n");
  const verified = await lines(["rev-parse", ...paths.map((path) => `${head}:${path}`)]);
  const present = await lines(["hash-object", "--", ...paths]);
  const changed = paths.filter((_, index) => present[index] !== verified[index]);
  if (changed.length > 0) {
    throw new ConvergeError(
      `Nothing was applied: ${listSome(changed)} in the working tree is not what the fix was verified on. ` +
        "Run converge fix again, on the branch that is checked out.",
    );
  }
  const files = await Promise.all(
    paths.map(async (path) => ({ path: join(root, path), was: await stat(join(root, path)) })),
  );
  // Git writes each file anew, by the umask. A private file must not be readable even for a moment.
  const umask = process.umask(0o077);
  await git(root, ["apply", "--whitespace=nowarn", "-"], { input: diff }).finally(() => process.umask(umask));
  for (const { path, was } of files) {
    // Only root can give a file back to another owner.
    await chown(path, was.uid, was.gid).catch(() => undefined);
    await chmod(path, was.mode);
  }
}
