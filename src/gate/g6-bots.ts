import type { Ruling } from "../core/report.js";
import { isBot } from "../core/snapshot.js";
import { cureFor, describeFindings } from "../report/finding.js";
import { code, listSome, plural } from "../report/text.js";
import type { Case, PullCase } from "./case.js";
import { currentChecks } from "./counting.js";
import { openFindings } from "./findings.js";
import { liveThreads, repliesIn, threadPlaces } from "./g5-conversations.js";
import { hasReviewedHead } from "./review-bots.js";
import { canWrite, signedOffBy } from "./rights.js";

/** `awaitPanel` is how a gate waits for a panel that is due, where one is. */
export function botsConverged(facts: Case, awaitPanel?: Ruling): Ruling {
  const { snapshot, ledger, assessment, panel } = facts;
  const blocking = openFindings(facts).filter((finding) => finding.blocking && finding.source === "panel");
  if (blocking.length > 0 && ledger.panel.checked === assessment.code) {
    return { state: "fail", reason: describeFindings(blocking), cure: cureFor(blocking) };
  }
  const others = snapshot && otherBots({ ...facts, snapshot });
  if (blocking.length === 0 || others?.state === "fail")
    return others ?? { state: "pass", reason: "No open blocking finding." };

  // The author may have cured them, and can do no more.
  const reason = `${plural(blocking.length, "blocking finding")} still to be checked against the new code.`;
  if (awaitPanel) return { ...awaitPanel, reason };
  return panel.state === "withheld"
    ? {
        state: "needs-human",
        reason: `${reason} ${panel.why}`,
        remedy: panel.remedy === "convene" ? "recheck" : panel.remedy === "sign-off" ? "settle" : panel.remedy,
      }
    : { state: "needs-human", reason, remedy: "recheck" };
}

function otherBots(facts: PullCase): Ruling | undefined {
  const { snapshot, config, now } = facts;
  const unanswered = liveThreads(facts).filter((thread) => {
    const opener = thread.comments[0].author;
    return (
      isBot(opener) &&
      opener !== snapshot.intent.author &&
      !repliesIn(thread).some(({ author }) => canWrite(facts, author))
    );
  });
  if (unanswered.length > 0) {
    return {
      state: "fail",
      reason: `${plural(unanswered.length, "unanswered thread")} from other bots, on ${threadPlaces(unanswered)}.`,
      cure: "Have a writer reply to each thread, or resolve it and comment `/converge status`.",
    };
  }

  const hasReviewed = (bot: string) => hasReviewedHead(snapshot, currentChecks(facts), bot);
  const awaited = listSome(config.bots.expected.filter((bot) => !hasReviewed(bot)).map(code));
  if (!awaited) return undefined;
  const overdue = `${awaited} did not review this head in ${config.bots.deadlineMinutes} minutes.`;
  const signer = signedOffBy(facts);
  const then: Ruling = signer
    ? { state: "pass", reason: `${overdue} ${code(signer)} signed off.` }
    : { state: "needs-human", reason: overdue, remedy: "sign-off" };
  return {
    state: "pending",
    reason: `Waiting for a review from ${awaited}.`,
    lookAgainAt: now + 120_000,
    deadline: { minutes: config.bots.deadlineMinutes, then },
  };
}
