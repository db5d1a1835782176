import { posix } from "node:path";
import { isTest } from "../triage/paths.js";
import type { Source } from "./source.js";

const withoutExtension = (path: string) => path.replace(/\.\w+$/, "");

/** The modules that a file names, each as the paths that it may have. Only relative and in-repository ones resolve. */
export function importedPaths({ path, lines }: Source): string[] {
  const folder = posix.dirname(path);
  const extension = posix.extname(path);
  const paths = lines.slice(0, 500).flatMap((line) => {
    const [, relative] = /(?:from|import|require)\s*\(?\s*["'](\.[^"']*)["']/.exec(line.slice(0, 400)) ?? [];
    if (relative) {
      const stem = posix.join(folder, relative.replace(/\.[cm]?[jt]sx?$/, ""));
      return [...new Set([extension, ".ts", ".js"])].flatMap((end) => [stem + end, `${stem}/index${end}`]);
    }
    const [, dots = "", dotted] = (extension === ".py" && /^\s*(?:from|import) (\.*)([\w.]+)/.exec(line)) || [];
    if (dotted) {
      const roots = dots ? [posix.join(folder, "../".repeat(dots.length - 1))] : [".", "src"];
      const stems = roots.map((root) => posix.join(root, dotted.replaceAll(".", "/")));
      return stems.flatMap((stem) => [`${stem}.py`, `${stem}/__init__.py`]);
    }
    const [, header] = /^#\s*include\s*"(.+?)"/.exec(line) ?? [];
    if (header)
      return [posix.join(folder, header), header].flatMap((file) => [file, withoutExtension(file) + extension]);
    const [, module] = /^\s*(?:pub )?use crate::([a-z_\d]+(?:::[a-z_\d]+(?=::))*)/.exec(line) ?? [];
    if (module) {
      const stem = `${/^(.*\/)?src\//.exec(path)?.[0] ?? ""}${module.replaceAll("::", "/")}`;
      return [`${stem}.rs`, `${stem}/mod.rs`];
    }
    const [, required] = /^\s*require_relative\s*["'](.+?)["']/.exec(line) ?? [];
    return required ? [`${posix.join(folder, required)}.rb`] : [];
  });
  return [...new Set(paths)];
}

/** What other files call this one: its name, or its folder's where it stands for the folder. */
export function moduleName(path: string): string {
  const stem = withoutExtension(posix.basename(path));
  return /^(index|mod|__init__)$/.test(stem) || path.endsWith(".go") ? posix.basename(posix.dirname(path)) : stem;
}

/** What code in a test is worth to a reviewer, next to the same in the product. */
export const testShare = 0.3;

/** From 0 to 1: how likely a name in `to` is the one that `from` means. */
export function nearness(from: string, to: string, imported: ReadonlySet<string> = new Set()): number {
  if (from === to) return 1;
  const [here, there] = [from.split("/").slice(0, -1), to.split("/").slice(0, -1)];
  const shared = here.findIndex((folder, index) => folder !== there[index]);
  const share = (shared < 0 ? here.length : shared) / Math.max(1, here.length, there.length);
  return (imported.has(to) ? 0.9 : 0.5 + 0.25 * share) * (isTest(to) ? testShare : 1);
}
