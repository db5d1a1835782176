import { hasCommands, type Config } from "../config/schema.js";
import { messageOf } from "../core/errors.js";
import { redactFinding, type Finding } from "../core/finding.js";
import type { Sandbox } from "../core/sandbox.js";
import type { GateInput } from "../gate/input.js";
import type { ScanResult } from "../oracles/scan.js";
import { testedChange } from "../triage/changed-tests.js";
import type { PullDeps } from "./deps.js";

/** Once for each head, and only after the project's commands have passed. */
export function areTestsDue({
  diffSummary,
  ledger,
  config,
}: Pick<GateInput, "diffSummary" | "ledger" | "config">): boolean {
  const { commands = hasCommands(config) ? undefined : [], testAdvice } = ledger.current;
  return !!diffSummary.changesTests && !testAdvice && !!commands?.every(({ blocking }) => !blocking);
}

/** Advice where no changed test notices the change. It is only advice, so a failure is a warning. Disposes of the sandbox. */
export async function checkChangedTests(
  { config, proofPaths }: { config: Config; proofPaths: string[] },
  scan: () => Promise<ScanResult>,
  checkOut: () => Promise<Sandbox>,
  deps: Pick<PullDeps, "progress" | "warn">,
): Promise<Finding[]> {
  let sandbox: Sandbox | undefined;
  async function open(): Promise<Sandbox> {
    deps.progress("Running the changed tests against the base's source");
    return (sandbox = await checkOut());
  }
  let redact = (text: string) => text;
  try {
    const [scanResult, { adviceOnTests }] = await Promise.all([scan(), import("../proof/changed-tests.js")]);
    redact = scanResult.redact;
    const tested = testedChange(scanResult.change.files, config);
    if (!tested) return [];
    const advice = await adviceOnTests(tested, scanResult.reader, config, open, proofPaths).finally(() =>
      sandbox?.dispose(),
    );
    return advice.map((finding) => redactFinding(finding, redact));
  } catch (error) {
    deps.warn(`The changed tests were not run against the base's source. ${redact(messageOf(error))}`);
    return [];
  }
}
