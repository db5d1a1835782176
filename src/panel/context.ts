import type { Config } from "../config/schema.js";
import type { Change, ChangedFile, Intent } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import type { Policy } from "../core/policy.js";
import type { Authorship, Triage } from "../core/triage.js";
import { autonomyBeforeBoard, coverageOf, undismissed, type Autonomy } from "../gate/autonomy.js";
import type { Model } from "../models/types.js";
import type { ModelTools } from "../models/consult.js";
import type { Seated, Seating } from "./seats.js";

export interface RoundInput {
  /** The reviewable files. */
  files: ChangedFile[];
  change: Change;
  intent: Intent;
  policy: Policy;
  config: Config;
  triage: Triage;
  authorship: Authorship;
  previous: PanelRecord;
  dismissed: ReadonlySet<string>;
  reread: boolean;
}

export interface RoundTools extends ModelTools {
  seating: Seating;
  progress: (step: string) => void;
}

/** What the steps of one round share. */
export interface RoundContext extends RoundInput, RoundTools {
  seating: Seated;
  notes: Set<string>;
}

/** Whether the model's word on this file counts: it is trusted, and its brand wrote none of it. */
export function counts(
  { seating, authorship }: RoundContext,
  model: Model,
  file: Pick<ChangedFile, "path" | "previousPath">,
): boolean {
  const wrote = (fix: Authorship["fixes"][number]) =>
    fix.brand === model.brand && fix.paths.some((path) => path === file.path || path === file.previousPath);
  return seating.kind === "independent" && model.trusted && !authorship.fixes.some(wrote);
}

export const fileAt = ({ change }: RoundContext, path: string): ChangedFile | undefined =>
  change.files.find((file) => file.path === path);

/** The models that may rule on a finding in this file. An advisory panel rules too, but its rulings never block. */
export function judgesOf(sitting: RoundContext, path: string): Model[] {
  const { kind, bench } = sitting.seating;
  const file = fileAt(sitting, path) ?? { path };
  return kind === "advice" ? bench : bench.filter((model) => counts(sitting, model, file));
}

export const isBlocked = ({ dismissed }: RoundContext, findings: Finding[]): boolean =>
  undismissed(findings, dismissed).some((finding) => finding.blocking);

/** How the change stands, leaving the board aside. */
export const standing = ({ files, triage, dismissed }: RoundContext, record: PanelRecord): Autonomy =>
  autonomyBeforeBoard({ coverage: coverageOf(files, record), record, triage, dismissed });
