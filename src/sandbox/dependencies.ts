import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { foldersOf, type SandboxPaths } from "./checkout.js";
import { isWithin } from "./paths.js";

const installFolders = ["node_modules", "vendor", ".lake", ".yarn"];

/** Launchers and editable installs hold the absolute path at which they were installed. */
const holdsPaths = /\/(\.?bin\/[^/]+|[^/]+\.(pth|egg-link)|__editable__[^/]+\.py)$/;

export const isVirtualenv = (path: string): boolean => existsSync(join(path, "pyvenv.cfg"));

/** The copy's counterpart of a path in the user's tree. Any other path stays as it is. */
export const pathInCopy = (path: string, { tree, copy }: SandboxPaths): string =>
  isWithin(path, tree) ? copy + path.slice(tree.length) : path;

/** The folders of what is installed in the tree, beside the files of the commit that is checked out in `copy`. */
export async function findDependencies({ tree, copy }: SandboxPaths): Promise<string[]> {
  const folders = [".", ...(await foldersOf(copy)).map(({ path }) => path)];
  return folders
    .filter((folder) => existsSync(join(tree, folder, "/")))
    .flatMap((folder) => readdirSync(join(tree, folder), { withFileTypes: true }).map((entry) => ({ folder, entry })))
    .filter(({ entry }) => !entry.isFile())
    .filter(({ folder, entry }) => installFolders.includes(entry.name) || isVirtualenv(join(tree, folder, entry.name)))
    .map(({ folder, entry }) => join(folder, entry.name))
    .filter((path) => existsSync(join(tree, path, "/")) && !existsSync(join(copy, path)));
}

/**
 * Links would be quicker, but through them a command writes its caches into the user's tree, and a package finds the
 * user's code instead of the candidate.
 */
export async function copyDependencies(paths: SandboxPaths, folders: string[], signal: AbortSignal): Promise<void> {
  for (const path of folders) await copyFolder(join(paths.tree, path), paths, signal);
}

async function copyFolder(folder: string, paths: SandboxPaths, signal: AbortSignal): Promise<void> {
  // Copying is synchronous, so that none is under way when Ctrl-C removes the sandbox.
  await yieldToEventLoop();
  signal.throwIfAborted();
  mkdirSync(pathInCopy(folder, paths), { recursive: true });
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const source = join(folder, entry.name);
    const target = pathInCopy(source, paths);
    if (entry.isDirectory()) await copyFolder(source, paths, signal);
    if (entry.isSymbolicLink()) symlinkSync(pathInCopy(resolve(dirname(source), readlinkSync(source)), paths), target);
    if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
    if (entry.isFile() && holdsPaths.test(source)) rewritePathsIn(target, paths);
  }
}

function rewritePathsIn(file: string, { tree, copy }: SandboxPaths): void {
  const content = readFileSync(file);
  if (content.includes(0) || !content.includes(tree)) return;
  const wholePath = new RegExp(`(?<![\\w./-])${tree.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`, "g");
  const moved = content.toString().replace(wholePath, () => copy);
  writeFileSync(file, moved);
}
