import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { rmdirSync, rmSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { git } from "../git/git.js";
import { ConvergeError } from "../core/errors.js";
import { isRepositoryPath, type Overlay } from "../core/sandbox.js";
import { isWithin } from "./paths.js";

/** The user's working tree, and the sandbox's copy of it. */
export interface SandboxPaths {
  tree: string;
  copy: string;
}

// Inside a git hook these variables point at the user's repository. The user's settings could run hooks or filters.
const inherited = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
const isolatedEnv = {
  ...Object.fromEntries(inherited.map((name) => [name, undefined])),
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
};

const inCopy = (copy: string, ...args: string[]) => git(copy, args, { env: { ...isolatedEnv, GIT_DIR: ".git" } });

/** Every folder of the commit, submodules included. */
export async function foldersOf(copy: string): Promise<{ path: string; submodule?: string }[]> {
  const listing = await inCopy(copy, "ls-tree", "-r", "-d", "-z", "HEAD");
  return [...listing.matchAll(/\d+ (\w+) (\w+)\t([^\0]+)/g)].map(([, type, sha, path = ""]) => ({
    path,
    submodule: type === "commit" ? sha : undefined,
  }));
}

/** A repository of its own that borrows the user's objects. A linked worktree would be recorded in their `.git`. */
export async function checkOut({ tree, copy }: SandboxPaths, sha: string): Promise<void> {
  const gitPaths = await git(tree, ["rev-parse", "--git-path", "objects", "--git-path", "shallow"]);
  const [objects = "", shallow = ""] = gitPaths.split("\n").map((path) => resolve(tree, path));
  mkdirSync(copy, { recursive: true });
  const format = sha.length > 40 ? "sha256" : "sha1";
  await git(copy, ["init", "--quiet", "--template=", `--object-format=${format}`], { env: isolatedEnv });
  writeFileSync(join(copy, ".git/objects/info/alternates"), objects);
  if (existsSync(shallow)) copyFileSync(shallow, join(copy, ".git/shallow"));
  await restore(copy, sha, []);

  for (const { path, submodule } of await foldersOf(copy)) {
    if (submodule && existsSync(join(tree, path, ".git"))) {
      await checkOut({ tree: join(tree, path), copy: join(copy, path) }, submodule);
    }
  }
}

/** Back to the commit, with nothing beside it but the `kept` folders. */
export async function restore(copy: string, sha: string, kept: string[]): Promise<void> {
  await inCopy(copy, "checkout", "--quiet", "--force", "--detach", sha);
  await inCopy(copy, "clean", "-ffdxq", ...kept.map((path) => `--exclude=/${path.replace(/[\\*?[]/g, "\\$&")}`));
}

/**
 * Writes, adds and deletes regular files under `root`, and none unless all of them are reached without a symbolic link
 * and lie outside the `dependencies`.
 */
export function writePatch(root: string, patch: Overlay, dependencies: string[] = []): void {
  const top = realpathSync(root);

  function isWritable(path: string): boolean {
    const parts = path.split("/");
    const isInstalled = dependencies.some((folder) => isWithin(path.toLowerCase(), folder.toLowerCase()));
    const folders = parts.slice(0, -1).map((_, index) => parts.slice(0, index + 1).join("/"));
    const isUnderFile = patch.get(path) !== null && folders.some((folder) => typeof patch.get(folder) === "string");
    if (!isRepositoryPath(path) || isInstalled || isUnderFile) return false;
    for (const step of [...folders, path]) {
      const stats = lstatSync(join(top, step), { throwIfNoEntry: false });
      // A file that the patch deletes can make way for a folder.
      if (!stats || (stats.isFile() && (step === path || patch.get(step) === null))) return true;
      if (!stats.isDirectory()) return false;
    }
    // And a folder can make way for a file.
    const inside = readdirSync(join(top, path), { recursive: true, withFileTypes: true });
    const files = inside
      .filter((entry) => !entry.isDirectory())
      .map((entry) => relative(top, join(entry.parentPath, entry.name)));
    return files.length > 0 && files.every((file) => patch.get(file) === null);
  }

  for (const path of patch.keys()) {
    if (!isWritable(path)) {
      throw new ConvergeError(`${path} is not a regular file inside the repository, so no fix may write it.`);
    }
  }
  for (const [path, text] of patch) if (text === null) deleteFile(top, path);
  for (const [path, text] of patch) {
    if (text === null) continue;
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
}

/** As git does, it takes the folders that this empties along. Python would import one as a package. */
function deleteFile(top: string, path: string): void {
  if (!existsSync(join(top, path)) || !lstatSync(join(top, path)).isFile()) return;
  rmSync(join(top, path));
  for (
    let folder = dirname(join(top, path));
    folder !== top && readdirSync(folder).length === 0;
    folder = dirname(folder)
  ) {
    rmdirSync(folder);
  }
}
