import type { Assessment } from "../core/assessment.js";
import { onePerId } from "../core/finding.js";
import { decodeLedger, emptyLedger, type Ledger } from "../core/ledger.js";
import { attachmentOf, findingOf, isUntouched, saidIn, summariesOf } from "../core/marks.js";
import type { Post, Snapshot } from "../core/snapshot.js";
import type { PullCase } from "../gate/case.js";
import { ciChecks, isTestWorkflow } from "../gate/counting.js";
import { allFindings } from "../gate/findings.js";
import { failedChecks } from "../gate/g3-checks.js";

type Conversation = Pick<Snapshot, "comments" | "reviews" | "head" | "status" | "lastStatus">;

export const ownSummary = (snapshot: Pick<Snapshot, "comments">): Post | undefined =>
  summariesOf(snapshot).find((post) => post.mine);

/** The summary's ledger, unless someone else has edited it. Without one, the reviews and the status still hold what blocks. */
export function recall(snapshot: Conversation, summary: Post | undefined): Ledger {
  const stored = summary && isUntouched(summary) ? decodeLedger(attachmentOf(summary)) : undefined;
  if (stored) return stored;

  const said = saidIn(snapshot);
  const ofPanel = said.flatMap(({ blocking }) => blocking).filter(({ source }) => source === "panel");
  // A finding is said once, so one that outlived a push is only in an earlier head's review.
  const isRed = snapshot.status?.state === "failure";
  const sarif = said
    .flatMap(({ blocking, head }) => (head === snapshot.head || isRed ? blocking : []))
    .filter(({ source }) => source !== "panel" && source !== "secrets");
  const secrets = said.flatMap(({ blocking }) => blocking).filter(({ source }) => source === "secrets");
  const { hadCi = false, ciFailed, holds = [] } = snapshot.lastStatus ?? {};
  return {
    ...emptyLedger,
    heads: hadCi ? [{ sha: "", patch: "", base: "", at: 0, hadCi, ciFailed }] : [],
    holds: holds.map((by) => ({ by, reason: "" })),
    lastScan: secrets.length > 0 ? onePerId(secrets) : undefined,
    current: { waits: {}, sarif: sarif.length > 0 ? sarif : undefined },
    panel: { ...emptyLedger.panel, findings: onePerId(ofPanel) },
  };
}

/** Forgets what held only for the head before. */
export function atHead(ledger: Ledger, { head, mergeable }: Pick<Snapshot, "head" | "mergeable">): Ledger {
  const last = ledger.heads.at(-1);
  const isSame = !last?.sha || last.sha === head;
  const current = isSame ? ledger.current : emptyLedger.current;
  return {
    ...ledger,
    current: { ...current, mergeable: mergeable === "unknown" ? current.mergeable : mergeable },
    // A command's finding has one id whatever made it fail, so its dismissal is good for one head.
    dismissals: ledger.dismissals.filter(
      ({ id }) => isSame || !ledger.current.commands?.some((failed) => failed.id === id),
    ),
  };
}

/** Records that the summary is about to show this head. */
export function showHead(facts: Omit<PullCase, "panel">): Ledger {
  const { ledger, snapshot, assessment, now } = facts;
  const shown = { sha: snapshot.head, patch: assessment.patch, base: snapshot.intent.baseBranch };
  const last = ledger.heads.at(-1);
  const isShown = last?.sha === shown.sha && last.patch === shown.patch && last.base === shown.base;
  const earlier = isShown ? ledger.heads.slice(0, -1) : ledger.heads;
  const hadCi = ciChecks(facts).length > 0 || isCiOwed(earlier, assessment);
  const ciFailed = ciChecks(facts).some(isTestWorkflow)
    ? failedChecks(facts).some(isTestWorkflow)
    : earlier.at(-1)?.ciFailed;
  return {
    ...ledger,
    heads: [...earlier, { ...shown, at: isShown ? last.at : now, hadCi, ciFailed: ciFailed || undefined }].slice(-20),
    signOffs: ledger.signOffs.filter(({ patch, base }) => patch === shown.patch && base === shown.base),
    tidied: tidied(facts),
  };
}

/** A second push that skips CI must not make the first one's silence normal. */
const isCiOwed = (earlier: Ledger["heads"], assessment: Assessment) =>
  assessment.code !== undefined && !!earlier.at(-1)?.hadCi;

function tidied(facts: Omit<PullCase, "panel">): string[] {
  const open = allFindings(facts).filter(({ state }) => state === "open");
  return facts.snapshot.threads
    .flatMap((thread) => (thread.resolvedBy && findingOf(thread)) || [])
    .filter((id) => facts.ledger.tidied.includes(id) || !open.some((finding) => finding.id === id));
}
