import { spawnSync } from "node:child_process";
import { constants, copyFileSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Confinement } from "./confinement.js";
import { removeFolder } from "./paths.js";

export interface Mounts {
  /** For bubblewrap. */
  args: string[];
  /** Where they lie in the copy. */
  points: string[];
}

/** Where tools write inside node_modules. */
const caches = [".astro", ".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];

const isWritten = (folder: string, name: string) =>
  basename(folder) === ".lake" ? name !== "packages" : caches.includes(name);

/** Bubblewrap reads the table of mounts again for each one that it adds, so 500 take over a second. */
const mostBinds = 100;

/** Gives the function that puts one folder of the user's dependencies into a run's copy, without copying its files. */
export function dependencyMounts(hasOverlay: boolean, scratch: string) {
  const linked = new Map<string, string | undefined>();
  return (confinement: Confinement, path: string): Mounts => {
    if (hasOverlay) return overlay(confinement, path);
    const source = join(confinement.tree, path);
    if (!linked.has(path))
      linked.set(path, readdirSync(source).length > mostBinds ? hardLinks(source, scratch) : undefined);
    const links = linked.get(path);
    return links ? bindWhole(confinement, path, links) : bindEntries(confinement, path);
  };
}

/** Unmounting an overlay flushes the whole disk that takes its writes, so memory does where no later command needs them. */
function overlay({ tree, copy, folder, commands }: Confinement, path: string): Mounts {
  const fresh = () => mkdtempSync(join(folder, "overlay-"));
  const writes = commands > 1 ? ["--overlay", fresh(), fresh()] : ["--tmp-overlay"];
  return { args: ["--overlay-src", join(tree, path), ...writes, join(tree, path)], points: [join(copy, path)] };
}

/** Each package is read-only. The folder itself is the copy's, so that tools can make their caches in it. */
function bindEntries({ tree, copy }: Confinement, path: string): Mounts {
  const mounts: Mounts = { args: [], points: [join(copy, path)] };
  for (const entry of readdirSync(join(tree, path), { withFileTypes: true })) {
    const [source, target] = [join(tree, path, entry.name), join(copy, path, entry.name)];
    if (isWritten(path, entry.name)) continue;
    if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
    if (!entry.isDirectory()) continue;
    mkdirSync(target);
    mounts.args.push("--ro-bind", source, source);
    mounts.points.push(target);
  }
  return mounts;
}

/**
 * The folder's files under another name, with empty caches to mount on, which the user's own may lack. They are the
 * user's very files, so they must only ever be mounted read-only. Gives nothing if `scratch` is on another disk.
 */
function hardLinks(source: string, scratch: string): string | undefined {
  const links = mkdtempSync(join(scratch, "links-"));
  const entries = readdirSync(source).filter((name) => !caches.includes(name));
  if (spawnSync("cp", ["-al", "--", ...entries, links], { cwd: source, stdio: "ignore" }).status !== 0) {
    removeFolder(links);
    return undefined;
  }
  for (const name of caches) mkdirSync(join(links, name));
  return links;
}

function bindWhole({ tree, copy, folder }: Confinement, path: string, links: string): Mounts {
  const writable = caches.flatMap((name) => ["--bind", mkdtempSync(join(folder, "cache-")), join(tree, path, name)]);
  return { args: ["--ro-bind", links, join(tree, path), ...writable], points: [join(copy, path)] };
}
