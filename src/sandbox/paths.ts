import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

/** Whether `path` is `folder` or lies under it. */
export const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(folder.replace(/\/?$/, "/"));

/** Also removes what `rmSync` cannot: folders with no permissions, and paths of any depth. */
export function removeFolder(folder: string): void {
  // Only folders are opened up, since a file can be a hard link to one of the user's.
  const script = 'rm -rf "$0" || { find "$0" -type d ! -perm -700 -exec chmod u+rwx {} ";"; rm -rf "$0"; }';
  if (existsSync(folder)) spawnSync("/bin/sh", ["-c", script, folder], { stdio: "ignore" });
}
