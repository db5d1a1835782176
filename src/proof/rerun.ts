import type { Config } from "../config/schema.js";
import { moduleName } from "../code/nearness.js";
import { pathsOf, type ChangedFile } from "../core/change.js";
import type { Finding, Proof } from "../core/finding.js";
import { isTest } from "../triage/paths.js";
import { configuresTests } from "../triage/tests.js";
import { failureIn, kindOfFailure } from "./output.js";
import type { TestRun } from "./run.js";

/** `why` completes "The finding's test …". `output` is not yet redacted. */
export type Rerun = { state: "fixed" } | { state: "open"; output: string } | { state: "unsettled"; why: string };

/** Whether the file could make the test pass with the defect still there: a setting, a mock, a script or a helper. */
function canSway(file: ChangedFile, { path: own, test }: Proof, { commands }: Config): boolean {
  const words = new Set(test.split(/[^\w-]+/));
  const isHelper = (path: string) => path !== own && isTest(path) && words.has(moduleName(path));
  return configuresTests(file) || pathsOf(file).some((path) => commands.testFile?.includes(path) || isHelper(path));
}

/** What a finding's test says of later code, on which `run` runs it. `files` are all that the change touches. */
export async function rerunProof(
  { proof, duplicates }: Pick<Finding, "duplicates"> & { proof: Proof },
  { files, config }: { files: ChangedFile[]; config: Config },
  run: () => Promise<TestRun>,
): Promise<Rerun> {
  const unsettled = (why: string): Rerun => ({ state: "unsettled", why });
  const { outcome, output } = await run();
  if (outcome === "broken") return unsettled("no longer runs");
  if (outcome === "failed") {
    const isAsBefore = kindOfFailure(failureIn(output)) === kindOfFailure(proof.output);
    return isAsBefore ? { state: "open", output } : unsettled("now fails in another way");
  }
  if (duplicates?.length) return unsettled("passes, but shows only one of the places where this was reported");
  const swaying = files.find((file) => canSway(file, proof, config));
  if (swaying) return unsettled(`passes, but the change to ${swaying.path} could be why`);
  return (await run()).outcome === "passed" ? { state: "fixed" } : unsettled("is flaky");
}
