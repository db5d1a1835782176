import { lstatSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ConvergeError } from "../core/errors.js";
import { isRepositoryPath, type Overlay } from "../core/sandbox.js";

/** Overwrites regular files under `root`, and none unless all of them are reached without a symbolic link. */
export function writePatch(root: string, patch: Overlay): void {
  const top = realpathSync(root);
  for (const path of patch.keys()) {
    const target = join(top, path);
    const regular = isRepositoryPath(path) && lstatSync(target, { throwIfNoEntry: false })?.isFile();
    if (!regular || realpathSync(target) !== target) {
      throw new ConvergeError(`${path} is not a regular file inside the repository, so no fix may write it.`);
    }
  }
  for (const [path, text] of patch) {
    if (text === null) rmSync(join(top, path));
    else writeFileSync(join(top, path), text);
  }
}
