import { constants, copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import { foldersOf, type Places } from "./checkout.js";

const installFolders = ["node_modules", "vendor", ".lake", ".yarn"];

/** Launchers and editable installs hold the absolute path at which they were installed. */
const holdsPaths = /\/(\.?bin\/[^/]+|[^/]+\.(pth|egg-link)|__editable__[^/]+\.py)$/;

export const isVirtualenv = (path: string): boolean => existsSync(join(path, "pyvenv.cfg"));

/** The copy's counterpart of a path in the user's tree. Any other path stays as it is. */
export const relocate = (path: string, { tree, copy }: Places): string =>
  `${path}/`.startsWith(`${tree}/`) ? copy + path.slice(tree.length) : path;

/**
 * Copies what is installed beside the commit's files, and gives those folders. Links would be quicker, but through
 * them a command writes its caches into the user's tree, and a package finds the user's code instead of the candidate.
 */
export async function copyDependencies(places: Places, signal: AbortSignal): Promise<string[]> {
  const { tree, copy } = places;
  const folders = [".", ...(await foldersOf(copy)).map(({ path }) => path)];
  const installed = folders
    .filter((folder) => existsSync(join(tree, folder, "/")))
    .flatMap((folder) => readdirSync(join(tree, folder), { withFileTypes: true }).map((entry) => ({ folder, entry })))
    .filter(({ entry }) => !entry.isFile())
    .filter(({ folder, entry }) => installFolders.includes(entry.name) || isVirtualenv(join(tree, folder, entry.name)))
    .map(({ folder, entry }) => join(folder, entry.name))
    .filter((path) => existsSync(join(tree, path, "/")) && !existsSync(join(copy, path)));
  for (const path of installed) await copyFolder(join(tree, path), places, signal);
  return installed;
}

async function copyFolder(folder: string, places: Places, signal: AbortSignal): Promise<void> {
  // Copying is synchronous, so that none is under way when Ctrl-C removes the sandbox.
  await breathe();
  signal.throwIfAborted();
  mkdirSync(relocate(folder, places));
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const source = join(folder, entry.name);
    const target = relocate(source, places);
    if (entry.isDirectory()) await copyFolder(source, places, signal);
    if (entry.isSymbolicLink()) symlinkSync(relocate(resolve(dirname(source), readlinkSync(source)), places), target);
    if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
    if (entry.isFile() && holdsPaths.test(source)) relocateInside(target, places);
  }
}

function relocateInside(file: string, { tree, copy }: Places): void {
  const content = readFileSync(file);
  if (content.includes(0) || !content.includes(tree)) return;
  const wholePath = new RegExp(`(?<![\\w./-])${tree.replace(/[^\w/]/g, "\\$&")}(?![\\w.-])`, "g");
  const moved = content.toString().replace(wholePath, () => copy);
  writeFileSync(file, moved);
}
