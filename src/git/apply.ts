import { lstatSync } from "node:fs";
import { chmod, chown } from "node:fs/promises";
import { join } from "node:path";
import { ConvergeError } from "../core/errors.js";
import type { Repairs } from "../core/repair.js";
import { listSome } from "../text/words.js";
import { git } from "./git.js";

const refusal = (why: string) => new ConvergeError(`Nothing was applied: ${why}`);

/** What is at each step of a path in the working tree, down to the file. Throws where one is a link, or in the way. */
function stepsTo(root: string, path: string) {
  return path.split("/").map((_, index, parts) => {
    const name = parts.slice(0, index + 1).join("/");
    const was = lstatSync(join(root, name), { throwIfNoEntry: false });
    if (was && !(name === path ? was.isFile() : was.isDirectory()))
      throw refusal(`${name} in the working tree is a link, or is in the way. Move it, and run converge fix again.`);
    return { name, was, isFile: name === path };
  });
}

/** Applies a diff to the working tree, whole or not at all, and only to files that are still as at `head`. */
export async function applyDiff(
  root: string,
  head: string,
  { patch, originals }: Pick<Repairs, "patch" | "originals">,
  diff: string,
): Promise<void> {
  const steps = [...patch.keys()].flatMap((path) => stepsTo(root, path));
  const taken = steps.filter(({ name, was, isFile }) => isFile && was && !originals.has(name)).map(({ name }) => name);
  if (taken.length > 0)
    throw refusal(`the fix adds ${listSome(taken)}, which the working tree has. Move it, and run converge fix again.`);

  const paths = [...patch.keys()].filter((path) => originals.has(path));
  const lines = async (args: string[]) => (await git(root, args, { accept: [128] })).split("\n");
  const verified = await lines(["rev-parse", ...paths.map((path) => `${head}:${path}`)]);
  const present = await lines(["hash-object", "--", ...paths]);
  const changed = paths.filter((_, index) => present[index] !== verified[index]);
  if (changed.length > 0) {
    throw refusal(
      `${listSome(changed)} in the working tree is not what the fix was verified on. ` +
        "Run converge fix again, on the branch that is checked out.",
    );
  }
  // Git writes each file anew, by the umask. A private file must not be readable even for a moment.
  const umask = process.umask(0o077);
  await git(root, ["apply", "--whitespace=nowarn", "-"], { input: diff }).finally(() => process.umask(umask));
  for (const { name, was, isFile } of steps) {
    const path = join(root, name);
    const now = lstatSync(path, { throwIfNoEntry: false });
    // Git removes a folder that a deletion leaves empty, and may then make it again.
    if (!now || (!isFile && now.mode === was?.mode)) continue;
    // Only root can give a file back to another owner.
    if (was) await chown(path, was.uid, was.gid).catch(() => undefined);
    await chmod(path, was?.mode ?? (isFile ? 0o666 : 0o777) & ~umask);
  }
}
