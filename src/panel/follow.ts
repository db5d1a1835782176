import type { Change, ChangedFile } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import { relocate } from "./ground.js";

export const closed = (finding: Finding): Finding => ({
  ...finding,
  state: "fixed",
  blocking: false,
  suggestion: undefined,
});

/**
 * What still holds of a record at a new head, with no model call: findings move to their new lines, those whose file
 * has left the change close, and a patch that is gone no longer counts as read.
 */
export function followed(record: PanelRecord, change: Change, reviewable: ChangedFile[]): PanelRecord {
  const keys = new Set(reviewable.map((file) => file.key));
  const current = (some: string[]) => some.filter((key) => keys.has(key));
  const follow = (finding: Finding) => {
    const file =
      change.files.find(({ path }) => path === finding.path) ??
      change.files.find(({ previousPath }) => previousPath === finding.path);
    if (file) return relocate(finding, file);
    return finding.state === "open" ? closed(finding) : finding;
  };
  return {
    ...record,
    read: current(record.read),
    lacking: record.lacking && current(record.lacking),
    board: record.board && { ...record.board, read: current(record.board.read) },
    findings: record.findings.map(follow),
  };
}
