import { changedFile, type ChangedFile, type Reader } from "../core/change.js";
import { diffTexts } from "../core/diff.js";
import type { Finding } from "../core/finding.js";
import type { Patch } from "../core/sandbox.js";
import { runOracles } from "../oracles/index.js";
import { syntaxErrorId } from "../oracles/lint/index.js";
import { baseText } from "../oracles/texts.js";
import type { Job } from "./job.js";
import { withPatch } from "./patch.js";

type Scope = Pick<Job, "change" | "policy" | "env" | "head">;

/** The built-in oracles on one diff. `reader` shows the files after it. */
export const scan = ({ policy, env }: Scope, files: ChangedFile[], reader: Reader) =>
  runOracles({ change: { files, commits: [], steps: [], gaps: [] }, policy, reader, reports: [], env });

/** The findings like `target` that its file would have with `patch` pushed. Ids shift among twins, so titles count too. */
export async function findingsLike(scope: Scope, target: Finding, patch: Patch): Promise<Finding[]> {
  const file = scope.change.files.find(({ path }) => path === target.path);
  const head = (await scope.head.read([target.path])).get(target.path);
  if (!file || head === undefined) return [];
  const base = file.status === "added" ? "" : (baseText(file, head) ?? "");
  const text = patch.get(file.path);
  const patched = text === undefined ? file : changedFile({ ...file, hunks: diffTexts(base, text) });
  const { findings } = await scan(scope, [patched], withPatch(scope.head, patch));
  // A syntax error's id changes with every edit of its file, and another error is no cure.
  const sameId = target.id === syntaxErrorId(file) ? syntaxErrorId(patched) : target.id;
  return findings.filter(
    ({ id, source, title }) => source === target.source && (id === sameId || title === target.title),
  );
}
