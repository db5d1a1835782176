import { patchKey, type Change, type ChangedFile } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import { locate, relocate } from "./ground.js";

export const closed = (finding: Finding): Finding => ({
  ...finding,
  state: "fixed",
  blocking: false,
  suggestion: undefined,
});

export const reopened = (finding: Finding): Finding => ({
  ...finding,
  state: "open",
  blocking: finding.ruling?.outcome === "confirmed",
});

/** A high finding that was cured elsewhere than on its own lines can come back with no change to them. */
export function mayReturn(finding: Finding, change: Change): boolean {
  if (finding.state !== "fixed" || finding.severity !== "high") return false;
  const file = change.files.find(({ path }) => path === finding.path);
  return file !== undefined && locate(file, finding.quote ?? "", finding.line)?.run !== undefined;
}

/**
 * What still holds of a record at a new head, with no model call: findings move to their new lines, those whose file
 * has left the change close, and a patch that is gone no longer counts as read.
 */
export function followed(record: PanelRecord, change: Change, reviewable: ChangedFile[]): PanelRecord {
  const keys = new Set(reviewable.map((file) => file.key));
  const current = (some: string[]) => some.filter((key) => keys.has(key));
  const read = current(record.read);
  const checked = record.checked === patchKey(reviewable) ? record.checked : undefined;
  // With nothing left to read, no round would come to look at a cure that was taken back.
  const isUnwatched = !checked && read.length === keys.size;
  const follow = (finding: Finding) => {
    const file =
      change.files.find(({ path }) => path === finding.path) ??
      change.files.find(({ previousPath }) => previousPath === finding.path) ??
      // Git shows no rename for a file that the change itself added.
      change.files.find((each) => each.status === "added" && locate(each, finding.quote ?? "", finding.line));
    if (!file) return finding.state === "open" ? closed(finding) : finding;
    const moved = relocate(finding, file);
    return isUnwatched && mayReturn(moved, change) ? reopened(moved) : moved;
  };
  return {
    ...record,
    read,
    checked,
    lacking: record.lacking && current(record.lacking),
    board: record.board && { ...record.board, read: current(record.board.read) },
    findings: record.findings.map(follow),
  };
}
