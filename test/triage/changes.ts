import { Config } from "../../src/config/schema.js";
import { changedFile } from "../../src/core/change.js";
import { diffTexts } from "../../src/core/diff.js";
import { triage } from "../../src/triage/selectivity.js";

export const edited = (path, before = "one\n", after = "two\n") =>
  changedFile({ path, status: "modified", hunks: diffTexts(before, after) });
export const added = (path, text = "one\n") => ({ ...edited(path, "", text), status: "added" });
export const deleted = (path, text = "one\n") => ({ ...edited(path, text, ""), status: "removed" });
export const renamed = (previousPath, path) => changedFile({ path, previousPath, status: "renamed", hunks: [] });
export const binary = (path, status = "added") => changedFile({ path, status, hunks: [], opaque: "binary" });

/** Distinct lines, of which every fifth branches. */
export const codeLines = (count) =>
  Array.from({ length: count }, (_, n) =>
    n % 5 === 4 ? `if (v${n - 1}) run(${n});\n` : `const v${n} = f(${n});\n`,
  ).join("");

export function triageOf(files, { config = {}, intent = {}, noCi = false, advice = 0 } = {}) {
  return triage({
    change: { files, commits: [], steps: [], gaps: [] },
    intent: { title: "Change the widgets", body: "", author: "ann", branch: "work", baseBranch: "main", ...intent },
    config: Config.parse(config),
    noCi,
    advice,
  });
}
