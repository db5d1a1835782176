import type { Finding } from "../core/finding.js";
import { estimateTokens } from "../core/usage.js";
import { dismissedIds } from "../gate/findings.js";
import type { ChangeInput } from "../gate/input.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Budget } from "../models/types.js";
import type { ScanResult } from "../oracles/scan.js";
import { seatingFor } from "../panel/schedule.js";
import type { Deps } from "./deps.js";
import { filesToRead } from "./summarize.js";

/** `most` is room for the critics to read the change twice over, and for all that can follow. */
export function tokensForRound(
  { config, ledger }: ChangeInput,
  scanResult: ScanResult,
): { first: number; most: number } {
  const lines = filesToRead(scanResult, config, ledger).flatMap((file) => file.hunks.flatMap((hunk) => hunk.lines));
  const diff = estimateTokens(lines.join("\n"));
  return { first: 3 * (diff + 2000), most: 400_000 + 6 * diff };
}

/** One round. The panel's code is loaded only now, as most runs never need it. */
export async function runPanel(
  input: ChangeInput,
  scanResult: ScanResult,
  deps: Deps,
  tools: { budget: Budget; interrupted: () => Promise<boolean> },
): Promise<Ledger["panel"]> {
  const { config, ledger, diffSummary } = input;
  const { runRound } = await import("../panel/round.js");
  const seating = seatingFor(input, deps.models);
  const record = await runRound(
    {
      ...scanResult,
      files: filesToRead(scanResult, config, ledger),
      config,
      triage: diffSummary.triage,
      authorship: diffSummary.authorship,
      previous: ledger.panel,
      dismissed: dismissedIds(input),
      reread: ledger.request === "forced" && diffSummary.coverage.unreadCount === 0,
    },
    { ...tools, seating, reader: scanResult.reader, progress: deps.progress },
    ledger.request === "forced",
  );
  // What an independent panel found stays its finding, whoever reviews later.
  const stands = ({ id }: Finding) => ledger.panel.findings.some((known) => known.id === id && !known.advice);
  const labelled = (finding: Finding): Finding =>
    seating.kind === "advice"
      ? { ...finding, advice: !stands(finding) }
      : { ...finding, advice: false, needsSignOff: finding.ruling ? undefined : finding.needsSignOff };
  return { ...record, findings: record.findings.map(labelled) };
}
