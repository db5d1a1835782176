import { hasCommands, type Config } from "../config/schema.js";
import { redactFinding, type Finding } from "../core/finding.js";
import type { Sandbox } from "../core/sandbox.js";
import { commandFindings } from "../oracles/commands.js";
import type { ScanResult } from "../oracles/scan.js";
import type { Deps } from "./deps.js";

/** The command oracles' findings, for the ledger. Disposes of the sandbox. */
export async function runCommandOracles(
  { config, scanResult }: { config: Config; scanResult: ScanResult },
  sandbox: Sandbox,
  deps: Deps,
): Promise<Finding[]> {
  if (hasCommands(config)) deps.progress("Running the project's commands");
  try {
    const findings = await commandFindings(sandbox, config, scanResult.scrub, scanResult);
    return findings.map((finding) => redactFinding(finding, scanResult.redact));
  } finally {
    await sandbox.dispose();
  }
}
