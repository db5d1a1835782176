import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Confinement } from "./confinement.js";
import type { Mounts } from "./mounts.js";
import { isWithin } from "./paths.js";

export const isolation = ["--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--as-pid-1"];

/**
 * Gives a function that makes bubblewrap's arguments for one command, or nothing if an earlier command has made that
 * unsafe. Inside, the copy is at the path of the user's tree, so every link, launcher and editable install leads to it.
 */
export function bubblewrapArguments(confinement: Confinement, installed: Mounts[]): () => string[] | undefined {
  const { tree, copy, folder, dependencies, toolchains } = confinement;
  const mountPoints = installed.flatMap(({ points }) => points);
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
      installed.flatMap(({ args }) => args),
      hidden.flatMap((file) => ["--dev-bind", "/dev/null", file]),
      ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", tree],
    ].flat();
  };
}
