import { isBot, sameAccount, standingReviews } from "../core/snapshot.js";
import type { Case, PullCase } from "./case.js";

type People = Pick<PullCase, "snapshot" | "config">;

export function canWrite({ snapshot }: Pick<PullCase, "snapshot">, login: string): boolean {
  return !isBot(login) && (snapshot.permissions.get(login) ?? "none") !== "none";
}

/** An admin may sign off their own pull request, so that a sole maintainer is never stuck. */
export function canSignOff({ snapshot, config }: People, login: string): boolean {
  const { accounts } = config.signOff;
  const named = accounts.length === 0 || accounts.some((account) => sameAccount(account, login));
  const impartial = login !== snapshot.intent.author || snapshot.permissions.get(login) === "admin";
  return named && impartial && canWrite({ snapshot }, login);
}

/** Who has signed off this very patch against this base branch, if anyone. */
export function signedOffBy({ snapshot, config, ledger, assessment }: Case): string | undefined {
  if (!snapshot) return undefined;
  const isCurrent = ({ patch, base }: { patch: string; base: string }) =>
    patch === assessment.patch && base === snapshot.intent.baseBranch;
  const sinceRetarget = (at: number) => at > (snapshot.retargetedAt ?? 0);
  const standing = standingReviews(snapshot.reviews);

  const approval = standing.find(
    (review) =>
      review.state === "APPROVED" &&
      sinceRetarget(review.createdAt) &&
      canSignOff({ snapshot, config }, review.author) &&
      (review.commit === snapshot.head || ledger.heads.some((head) => head.sha === review.commit && isCurrent(head))),
  );
  return approval?.author ?? ledger.signOffs.find((signOff) => isCurrent(signOff) && sinceRetarget(signOff.at))?.by;
}
