import { applyPatch } from "diff";
import { patchKey } from "../core/change.js";
import type { RepairRecord } from "../core/repair-record.js";
import type { Candidate, Job } from "./job.js";
import { withSuggestion } from "./patch.js";

type Known = { label: string; candidate: Candidate };

/** A fix that a run made before it stopped to ask about a plan. */
async function finishedFix({ target, change, reader }: Job, { finished }: RepairRecord): Promise<Known | undefined> {
  const fix = finished?.fixes.find(({ findingId }) => findingId === target.id);
  if (!fix || finished?.change !== patchKey(change.files)) return undefined;
  const before = await reader.read(
    fix.diffs.map(({ path }) => path),
    { utf8: true },
  );
  const patch = new Map<string, string>();
  for (const { path, diff } of fix.diffs) {
    const text = before.has(path) && applyPatch(before.get(path) ?? "", diff, { autoConvertLineEndings: false });
    if (text === false) return undefined;
    patch.set(path, text);
  }
  const { summary, brands, approvedBy } = fix;
  return {
    label: "earlier fix",
    candidate: { by: brands.join(", ") || "the review", summary, brands, approvedBy, before, patch },
  };
}

/** An oracle's suggestion, or a critic's that another brand approved in Verify. */
async function suggestedFix({ target, verifier, critics, reader }: Job): Promise<Known | undefined> {
  const { path, suggestion, suggestionVerified, ruling } = target;
  const approver =
    suggestionVerified && ruling?.outcome === "confirmed" ? critics.find(({ name }) => name === ruling.by) : undefined;
  if (suggestion === undefined || (verifier !== "oracle" && !approver)) return undefined;
  const before = await reader.read([path], { utf8: true });
  const text = before.get(path);
  if (text === undefined || text.includes("\ufffd")) return undefined;
  const patch = new Map([[path, withSuggestion(text, target, suggestion)]]);
  const origin = approver
    ? {
        by: "the panel",
        summary: "The critic's own suggestion.",
        approvedBy: [`${approver.name}, by reading it in Verify (no oracle can tell)`],
      }
    : { by: "the oracle", summary: "The oracle's own suggestion." };
  return { label: "suggestion", candidate: { ...origin, brands: [], before, patch } };
}

/** A fix that needs no model. The rules, the oracles and the commands check it like any other. */
export const knownFix = async (job: Job, record: RepairRecord): Promise<Known | undefined> =>
  (await finishedFix(job, record)) ?? suggestedFix(job);
