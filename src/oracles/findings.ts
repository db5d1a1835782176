import { findingId, type Finding } from "../core/finding.js";

/** `subject` is what the finding is about. It goes into the id only. */
export type Draft = Omit<Finding, "id" | "source" | "state" | "severity"> & { subject: string };

/** Repeats of one subject in a file are numbered in the order given, so that each has an id of its own. */
export function toFindings(source: Finding["source"], drafts: Draft[]): Finding[] {
  const repeats = new Map<string, number>();
  return drafts.map(({ subject, ...draft }) => {
    const first = findingId(source, draft.path, subject);
    const count = repeats.get(first) ?? 0;
    repeats.set(first, count + 1);
    const id = count === 0 ? first : findingId(source, draft.path, `${subject} (${count})`);
    const severity = draft.blocking ? "high" : draft.needsSignOff ? "medium" : "low";
    return { id, source, state: "open", severity, ...draft };
  });
}
