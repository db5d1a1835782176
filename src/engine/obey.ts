import type { Ledger } from "../core/ledger.js";
import type { Post } from "../core/snapshot.js";
import type { PullCase } from "../gate/case.js";
import { allFindings, canDismiss, isMajor } from "../gate/findings.js";
import { canSignOff, canWrite } from "../gate/rights.js";
import { code } from "../report/text.js";
import type { Order } from "./orders.js";
import { ownSummary } from "./memory.js";
import { forcePanel, grantRound, isOutOfRounds, panelRefusal, seatingFor } from "./panel.js";
import type { PullWorld } from "./world.js";

type Facts = Omit<PullCase, "panel">;

/** Explanations for an author without write access, on one pull request. */
const guestLessons = 8;

const needsWrite = "That command needs write access to this repository.";

function needsSignOff({ config }: Facts): string {
  const named = config.signOff.accounts.length > 0 ? ", among those in `signOff.accounts`" : "";
  return `That needs sign-off rights: a writer who neither opened this pull request nor pushed to it, or an admin${named}.`;
}

/** The ledger after one command, or why the command is refused. */
export function obey(facts: Facts, { key, post, command }: Order, { models, checkOut }: PullWorld): Ledger | string {
  const { ledger, snapshot } = facts;
  const by = post.author;
  const isAuthor = by === snapshot.intent.author;
  const withErrand = (next: Ledger): Ledger => ({ ...next, errands: [...next.errands, { key, tries: 0 }] });

  if (command.verb === "invalid") return command.problem;
  if (command.verb === "help" || (command.verb === "status" && isAuthor)) return ledger;
  if (command.verb === "explain" && isAuthor && !canWrite(facts, by)) {
    if (ledger.guestLessons >= guestLessons)
      return `You have had the ${guestLessons} explanations for an author without write access.`;
    return withErrand({ ...ledger, guestLessons: ledger.guestLessons + 1 });
  }
  if (!canWrite(facts, by)) return needsWrite;

  switch (command.verb) {
    case "status":
      return ledger;
    case "run": {
      // Only a run that can repeat the commands may forget how they ended.
      const current = checkOut ? { ...ledger.current, commands: undefined, commandTries: 0 } : ledger.current;
      return withErrand({ ...ledger, current, request: ledger.request ?? "due", cause: key, assessment: undefined });
    }
    case "review": {
      const seating = seatingFor(facts, models);
      const isGrant = isOutOfRounds(facts) && canSignOff(facts, by);
      const granted = isGrant ? grantRound(facts) : ledger;
      return (
        panelRefusal({ ...facts, ledger: granted }, seating)?.why ?? { ...forcePanel(granted, seating), cause: key }
      );
    }
    case "hold":
      // A second hold must not hand the release to someone else.
      return { ...ledger, holds: [...ledger.holds.filter((hold) => hold.by !== by), { by, reason: command.reason }] };
    case "release":
      return release(facts, by);
    case "approve":
      return approve(facts, post, command.reason);
    case "dismiss": {
      const finding = allFindings(facts).find(({ id, state }) => id === command.id && state === "open");
      if (!finding) return `No open finding has the id ${code(command.id.slice(0, 20))}. The summary lists the ids.`;
      if (!canDismiss(facts, by, finding)) return `This finding holds the gate. ${needsSignOff(facts)}`;
      const dismissal = { id: finding.id, major: isMajor(finding), by, reason: command.reason };
      return { ...ledger, dismissals: [...ledger.dismissals, dismissal], cause: key };
    }
    case "fix":
    case "select":
    case "explain":
      return withErrand(ledger);
  }
}

function release(facts: Facts, by: string): Ledger | string {
  const { holds } = facts.ledger;
  if (holds.length === 0) return "There is no hold to release.";
  const left = canSignOff(facts, by) ? [] : holds.filter((hold) => hold.by !== by);
  return left.length < holds.length
    ? { ...facts.ledger, holds: left }
    : `Someone else set the hold. ${needsSignOff(facts)}`;
}

/** The most time between deciding what the summary says and GitHub showing it. */
const writeDelay = 60_000;

/** Signs off what the person could see, which a push may have overtaken. */
function approve(facts: Facts, post: Post, reason: string): Ledger | string {
  const { ledger, snapshot, assessment } = facts;
  if (!canSignOff(facts, post.author)) return needsSignOff(facts);
  const summary = ownSummary(snapshot);
  const isLatest = summary && post.createdAt >= (summary.edit?.at ?? summary.createdAt);
  const shown = isLatest ? ledger.heads.at(-1) : ledger.heads.findLast(({ at }) => at + writeDelay <= post.createdAt);
  if (shown?.patch !== assessment.patch || shown.base !== snapshot.intent.baseBranch) {
    return "The summary did not show this version of the change when you wrote that. Look it over, then approve again.";
  }
  const signOff = { by: post.author, reason, patch: shown.patch, base: shown.base, at: post.createdAt };
  return { ...ledger, signOffs: [...ledger.signOffs.filter(({ by }) => by !== post.author), signOff] };
}
