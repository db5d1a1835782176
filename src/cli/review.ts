import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { ConvergeError, messageOf } from "../core/errors.js";
import { reviewBranch } from "../engine/local/review.js";
import { openRepository, resolveRange, type Refs } from "../git/branch.js";
import { oracleSources } from "../oracles/table.js";
import { jsonReport, sarifReport, toJson } from "../report/json.js";
import { renderReport } from "../report/terminal.js";
import { loadLastReview, saveLastReview } from "./last-review.js";
import { colors, exitCodes, withDeps } from "./terminal.js";

interface ReviewOptions extends Refs {
  json?: boolean;
  sarif?: string;
  force?: boolean;
  strict?: boolean;
}

export async function reviewCommand(dir: string, options: ReviewOptions): Promise<number> {
  const { base, head, json, sarif, force, strict } = options;
  const repository = await openRepository(dir);
  const range = await resolveRange(repository, { base, head });
  const last = await loadLastReview(repository);
  const { report, ledger } = await withDeps((deps) =>
    reviewBranch(repository, range, deps, force, strict, last?.proofPaths),
  );
  await saveLastReview(repository, { refs: { base, head }, branch: range.branch, ledger });

  if (sarif) {
    const log = toJson(sarifReport(report, oracleSources.values()), 2);
    await writeFile(resolve(dir, sarif), log).catch((error: unknown) => {
      throw new ConvergeError(
        `Could not write the SARIF file (${messageOf(error)}). Name a file in a folder that exists.`,
      );
    });
  }
  console.log(json ? toJson(jsonReport(report), 2) : renderReport(report, range.description, colors));
  return exitCodes[report.verdict];
}
