import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

/** Whether `path` is `folder` or lies under it. */
export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, "/"));

/** Also removes what `rmSync` cannot: folders with no permissions, and paths of any depth. */
export function removeFolder(folder: string): void {
  if (existsSync(folder)) spawnSync("/bin/sh", ["-c", 'rm -rf "$0" || { chmod -R u+rwX "$0"; rm -rf "$0"; }', folder]);
}
