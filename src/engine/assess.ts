import type { Config } from "../config/schema.js";
import type { Assessment } from "../core/assessment.js";
import { canAnchor, patchKey, type ChangedFile } from "../core/change.js";
import type { Ledger } from "../core/ledger.js";
import { coverageOf } from "../gate/autonomy.js";
import { followed } from "../panel/follow.js";
import { clip } from "../report/text.js";
import { authorshipOf } from "../triage/authorship.js";
import { humanDomain } from "../triage/human-domain.js";
import { reviewable } from "../triage/paths.js";
import { triage } from "../triage/selectivity.js";
import type { Examination } from "./examine.js";

/** Asked for a review of nothing but docs, the critics read the docs. */
export function filesToRead({ change }: Examination, config: Config, ledger: Ledger): ChangedFile[] {
  const files = reviewable(change.files, config);
  const isForced = ledger.forced || ledger.request === "forced";
  return files.length === 0 && isForced ? change.files.filter((file) => file.hunks.length > 0) : files;
}

/** The ledger with its findings moved to where this head has them, and this head's assessment. Pure. */
export function assess(
  examination: Examination,
  config: Config,
  previous: Ledger,
  noCi = false,
): { ledger: Ledger; assessment: Omit<Assessment, "key"> } {
  const { head, change, intent, overLimit, findings, unscanned, scanner, redact } = examination;
  const files = filesToRead(examination, config, previous);
  const panel = overLimit ? previous.panel : followed(previous.panel, change, files);
  const advice = findings.filter((finding) => !finding.blocking).length;
  const triaged = triage({ change, intent, config, noCi, advice });
  const reasons = previous.forced ? ["A review was asked for", ...triaged.reasons.slice(1)] : triaged.reasons;

  return {
    ledger: { ...previous, panel },
    assessment: {
      // What was not read cannot be shown to be the same after a push.
      patch: overLimit || change.gaps.length > 0 ? head : patchKey(change.files),
      code: overLimit ? head : files.length > 0 ? patchKey(files) : undefined,
      overLimit,
      triage: {
        ...triaged,
        fired: triaged.fired || previous.forced,
        reasons: reasons.map((reason) => clip(redact(reason), 300)),
      },
      authorship: authorshipOf(change, intent),
      humanDomain: humanDomain(change.files, config, intent.author).slice(0, 100),
      findings,
      unscanned: unscanned.slice(0, 100),
      scanner,
      coverage: coverageOf(files, panel),
      anchored: [...findings, ...panel.findings, ...(previous.current.sarif ?? [])]
        .filter(({ path, line, endLine }) => canAnchor(change.files, path, line, endLine))
        .map((finding) => finding.id),
    },
  };
}
