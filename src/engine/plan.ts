import { encodeLedger } from "../core/ledger.js";
import { attachment, isUntouched, mark, repliedTo, summariesOf } from "../core/marks.js";
import type { Plan, Reply, Write } from "../core/plan.js";
import { verdictOf, type Report, type Verdict } from "../core/report.js";
import { allPosts, postKey, type Snapshot, type Status } from "../core/snapshot.js";
import { requiresGate, sameName } from "../gate/counting.js";
import type { Judgement } from "../gate/judge.js";
import { canWrite } from "../gate/rights.js";
import { statusFor } from "../report/status.js";
import { renderSummary } from "../report/summary.js";
import { clip } from "../report/text.js";
import { errandsOf } from "./errands/index.js";
import type { Look } from "./look.js";
import { reviewWrite } from "./review.js";
import type { Rival } from "./siblings.js";

const longestBody = 65_000;

/** Pure. A status that is not green goes first, and a green one last: after all that it rests on is saved. */
export function planFor(seen: Look, judgement: Judgement, rivals: Rival[], queued = seen.snapshot.queued?.sha): Plan {
  const { snapshot } = seen;
  const { report } = judgement;
  if (!snapshot.open) return [];

  const status = sharedStatus({ snapshot, report }, rivals);
  const statuses = [...statusWrite(snapshot.head, status, snapshot.status), ...queueWrite(snapshot, report, queued)];
  const isGreen = (write: Write) => write.kind === "status" && write.status.state === "success";
  return [
    ...statuses.filter((write) => !isGreen(write)),
    ...replyWrites(seen),
    ...summaryWrites(seen, judgement),
    ...reviewWrite(seen, report),
    ...reactionWrites(seen),
    ...labelWrite(seen, report),
    ...(status.state === "success" ? autoMergeWrite(seen) : []),
    ...statuses.filter(isGreen),
  ];
}

export function statusWrite(sha: string, status: Status, shown: Status | undefined): Write[] {
  // The link matters only where it names the pull requests that share the head.
  const isLinked = shown?.url === status.url || !status.url.includes("#");
  const isShown = shown?.state === status.state && shown.description === status.description && isLinked;
  return isShown ? [] : [{ kind: "status", sha, status }];
}

const worstFirst: Verdict[] = ["blocked", "pending", "needs-human", "pass"];

/** Ties go to the lowest number, so that every pull request on the head writes the same status. */
function sharedStatus(own: Rival, rivals: Rival[]): Status {
  const rank = ({ report }: Rival) => worstFirst.indexOf(report.verdict);
  const [worst = own, ...others] = [own, ...rivals].sort(
    (a, b) => rank(a) - rank(b) || a.snapshot.number - b.snapshot.number,
  );
  if (others.length === 0) return statusFor(own.report, own.snapshot.url);
  const url = `${worst.snapshot.url}#with-${others.map(({ snapshot }) => snapshot.number).join("-")}`;
  return statusFor(worst.report, url, worst.snapshot.number);
}

/** The queue itself sees to G1 and G2. */
function queueWrite(snapshot: Snapshot, report: Report, sha: string | undefined): Write[] {
  if (!sha) return [];
  const gates = report.gates.filter(({ id }) => id !== "G1" && id !== "G2");
  const shown = snapshot.queued?.sha === sha ? snapshot.queued.status : undefined;
  return statusWrite(sha, statusFor({ gates, verdict: verdictOf(gates) }, snapshot.url), shown);
}

function replyWrites({ snapshot, replies }: Look): Write[] {
  const answered = repliedTo(snapshot);
  const due = new Map(replies.filter(({ key }) => !answered.has(key)).map((reply) => [reply.key, reply]));
  return [...due.values()].map(({ key, body: text, thread, review }: Reply) => {
    const body = clip(`${mark("reply", key)}\n${text}`, longestBody);
    if (review) return { kind: "review", body, ...review };
    return thread ? { kind: "thread-reply", thread, body } : { kind: "comment", body };
  });
}

function summaryWrites(seen: Look, { report, waits }: Judgement): Write[] {
  const { snapshot, ledger } = seen;
  const errands = errandsOf(seen).map(({ key, tries }) => ({ key, tries }));
  const stored = attachment(encodeLedger({ ...ledger, errands, current: { ...ledger.current, waits } }));
  const text = renderSummary(report, {
    url: snapshot.url,
    required: requiresGate(snapshot.rules),
    room: longestBody - stored.length,
  });
  const body = `${mark("summary")}\n${text}\n\n${stored}`;

  // Two runs that start together can each post one.
  const [summary, ...twins] = summariesOf(snapshot).filter((post) => post.mine);
  const isShown = summary?.body === body && isUntouched(summary);
  const deletions = twins.map(({ id }): Write => ({ kind: "delete-comment", id }));
  return isShown ? deletions : [{ kind: "comment", body, replaces: summary?.id }, ...deletions];
}

function reactionWrites({ snapshot, ledger }: Look): Write[] {
  return allPosts(snapshot).flatMap((post): Write[] => {
    const accepted = ledger.handled[postKey(post)];
    return accepted === undefined || post.reacted || post.kind === "review"
      ? []
      : [{ kind: "reaction", to: { id: post.id, kind: post.kind }, accepted }];
  });
}

function labelWrite({ snapshot, config }: Look, { verdict }: Report): Write[] {
  const present = verdict === "needs-human";
  return snapshot.labels.some((label) => sameName(label, config.label)) === present
    ? []
    : [{ kind: "label", name: config.label, present }];
}

/**
 * Only as the gate turns green: GitHub refuses later, and a person may have turned it off on purpose. Only where the
 * gate is required: auto-merge outlives a writer's next push.
 */
function autoMergeWrite(seen: Look): Write[] {
  const { snapshot, config } = seen;
  const isDue =
    snapshot.status?.state !== "success" &&
    !snapshot.autoMerge &&
    requiresGate(snapshot.rules) &&
    canWrite(seen, snapshot.intent.author);
  return config.autoMerge && isDue
    ? [{ kind: "auto-merge", nodeId: snapshot.nodeId, head: snapshot.head, method: config.autoMerge }]
    : [];
}
