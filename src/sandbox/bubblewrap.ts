import { existsSync, mkdirSync, mkdtempSync, readdirSync, readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { constants, copyFileSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "./confinement.js";
import { isWithin } from "./paths.js";

export const isolation = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--as-pid-1"];

/** Folders among the dependencies that tools write to. Without an overlay they start empty. */
const caches = /^node_modules\/\.(cache|tmp|vite.*)$|^\.lake\/(?!packages$)/;

/**
 * Lays the user's dependencies into the copy, and gives a function that makes bubblewrap's arguments for one command,
 * or nothing if an earlier command has made that unsafe. Inside, the copy is at the path of the user's tree, so that
 * every link, launcher and editable install leads to it.
 */
export function bubblewrapArguments(confinement: Confinement, hasOverlay: boolean): () => string[] | undefined {
  const { tree, copy, folder, dependencies, toolchains } = confinement;
  const mountPoints: string[] = [];

  function overlay(path: string) {
    const [upper, work] = [mkdtempSync(join(folder, "upper-")), mkdtempSync(join(folder, "work-"))];
    mountPoints.push(join(copy, path));
    return ["--overlay-src", join(tree, path), "--overlay", upper, work, join(tree, path)];
  }

  // The folder itself stays writable, since that is where tools make their caches.
  function bindEntries(path: string) {
    return readdirSync(join(tree, path), { withFileTypes: true }).flatMap((entry) => {
      const [source, target] = [join(tree, path, entry.name), join(copy, path, entry.name)];
      if (caches.test(source.split("/").slice(-2).join("/"))) return [];
      if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
      if (entry.isFile()) copyFileSync(source, target, constants.COPYFILE_FICLONE);
      if (!entry.isDirectory()) return [];
      mkdirSync(target);
      mountPoints.push(target);
      return ["--ro-bind", source, source];
    });
  }

  const installed = dependencies.flatMap(hasOverlay ? overlay : bindEntries);
  const mounted = [...toolchains.readable, ...dependencies.map((path) => join(tree, path))];
  const hidden = toolchains.logins.filter((file) => mounted.some((path) => isWithin(file, path)));
  // A system folder can hold the home folder or the temporary one.
  const covered = confinement.closed.filter((path) => toolchains.readable.some((shown) => isWithin(path, shown)));
  const fresh = () => mkdtempSync(join(folder, "tmp-"));

  return () => {
    // Bubblewrap would follow a link that an earlier command put on the way to a mount point.
    if (!mountPoints.every((path) => existsSync(path) && realpathSync(path) === path)) return undefined;
    return [
      isolation,
      ["--proc", "/proc", "--dev", "/dev", "--bind", fresh(), "/dev/shm", "--bind", fresh(), "/tmp"],
      toolchains.readable.flatMap((path) => ["--ro-bind", path, path]),
      covered.flatMap((path) => ["--bind", fresh(), path]),
      confinement.writable.flatMap((path) => ["--bind", path, path]),
      ["--bind", copy, tree],
      installed,
      hidden.flatMap((file) => ["--dev-bind", "/dev/null", file]),
      ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", tree],
    ].flat();
  };
}
