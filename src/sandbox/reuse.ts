import { lstatSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { SandboxPaths } from "./checkout.js";
import { copyDependencies } from "./dependencies.js";

/** No program can set a file's ctime back. A folder's also moves when a cache is made in it, which does no harm. */
function stampOf(path: string): string {
  const stats = lstatSync(path, { bigint: true });
  return `${stats.ino} ${stats.mode} ${stats.isDirectory() ? "" : stats.ctimeNs}`;
}

function* walk(folder: string, skip: (path: string) => boolean = () => false): Generator<string> {
  yield folder;
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (skip(path)) continue;
    if (entry.isDirectory()) yield* walk(path, skip);
    else yield path;
  }
}

/** Removes what was added, and says whether all the rest is as it was. */
function isRestored(folder: string, stamps: ReadonlyMap<string, string>): boolean {
  function removeIfNew(path: string) {
    if (!stamps.has(path)) rmSync(path, { recursive: true });
    return !stamps.has(path);
  }
  try {
    if (realpathSync(folder) !== folder) return false;
    return [...walk(folder, removeIfNew)].filter((path) => stamps.get(path) === stampOf(path)).length === stamps.size;
  } catch {
    // The code removed it, or took away its permissions.
    return false;
  }
}

/**
 * Where dependencies cannot be mounted they are copied, which is slow. So each folder waits in `store` between runs,
 * and is copied again only if a run changed one of its files.
 */
export function reusedDependencies(paths: SandboxPaths, folders: string[], store: string, signal: AbortSignal) {
  const stamps = new Map<string, Map<string, string>>();
  const stored = new Set<string>();
  const inStore = (path: string) => join(store, String(folders.indexOf(path)));
  mkdirSync(store);
  return {
    async putIn(): Promise<void> {
      for (const path of folders) {
        const target = join(paths.copy, path);
        mkdirSync(dirname(target), { recursive: true });
        if (stored.delete(path)) {
          renameSync(inStore(path), target);
        } else {
          stamps.delete(path);
          await copyDependencies(paths, [path], signal);
          stamps.set(path, new Map([...walk(target)].map((file) => [file, stampOf(file)])));
        }
      }
    },
    takeOut(): void {
      for (const [path, before] of stamps) {
        if (!isRestored(join(paths.copy, path), before)) continue;
        renameSync(join(paths.copy, path), inStore(path));
        stored.add(path);
      }
    },
  };
}
