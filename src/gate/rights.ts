import type { GateResult } from "../core/report.js";
import { isBot, sameAccount, standingReviews } from "../core/snapshot.js";
import { code } from "../text/escape.js";
import { listSome } from "../text/words.js";
import type { GateInput, PullGateInput, RightsInput } from "./input.js";

export function canWrite({ snapshot }: Pick<PullGateInput, "snapshot">, login: string): boolean {
  return !isBot(login) && (snapshot.permissions.get(login) ?? "none") !== "none";
}

/** Whoever opened it, and whoever pushed to it. A push that left the patch as it was, as "Update branch" does, is none. */
function authorsOf({ snapshot, ledger, diffSummary }: RightsInput): string[] {
  const patchAt = (sha?: string) =>
    sha === snapshot.head ? diffSummary.patchHash : ledger.heads.findLast((head) => head.sha === sha)?.patchHash;
  const changes = snapshot.pushes.filter(({ before, after }) => !patchAt(before) || patchAt(before) !== patchAt(after));
  return [...new Set([snapshot.intent.author, ...changes.map(({ by }) => by)])];
}

/** An admin may sign off their own pull request, so that a sole maintainer is never stuck. */
export function canSignOff(input: RightsInput, login: string): boolean {
  const { snapshot, config } = input;
  const { accounts } = config.signOff;
  const named = accounts.length === 0 || accounts.some((account) => sameAccount(account, login));
  const impartial = !authorsOf(input).includes(login) || snapshot.permissions.get(login) === "admin";
  return named && impartial && canWrite({ snapshot }, login);
}

export const whoMaySignOff =
  "an admin, or anyone with write access who neither opened this pull request nor pushed to it";

/** Who has sign-off rights here, in a sentence. */
export function describeSigners(input: RightsInput): string {
  const { accounts } = input.config.signOff;
  const authors = authorsOf(input);
  if (accounts.length === 0) return `Sign-off rights: ${whoMaySignOff} (as ${listSome(authors.map(code))} did).`;
  const outsiders = accounts.filter((account) => !authors.some((author) => sameAccount(author, account)));
  return outsiders.length > 0
    ? `Sign-off rights: ${listSome(outsiders.map(code), 5)} (from \`signOff.accounts\`).`
    : "Everyone in `signOff.accounts` opened this pull request or pushed to it. Unless one is an admin, add an account to that list.";
}

interface SignOff {
  by: string;
  at: number;
  reason?: string;
  /** Given on this very commit, and not on an earlier one with the same patch. */
  onHead: boolean;
}

/** The sign-offs of this very patch against this base branch. */
export function signOffsOf({ snapshot, config, ledger, diffSummary }: Omit<GateInput, "panel">): SignOff[] {
  if (!snapshot) return [];
  const isCurrent = ({ patchHash, base }: { patchHash: string; base: string }) =>
    patchHash === diffSummary.patchHash && base === snapshot.intent.baseBranch;
  const shownAt = ledger.heads.findLast(({ sha }) => sha === snapshot.head)?.at ?? Infinity;

  const approvals = standingReviews(snapshot.reviews)
    .filter(
      ({ state, author, commit }) =>
        state === "APPROVED" &&
        canSignOff({ snapshot, config, ledger, diffSummary }, author) &&
        (commit === snapshot.head || ledger.heads.some((head) => head.sha === commit && isCurrent(head))),
    )
    .map(({ author, createdAt, commit }) => ({ by: author, at: createdAt, onHead: commit === snapshot.head }));
  const commands = ledger.signOffs.filter(isCurrent).map((each) => ({ ...each, onHead: each.at >= shownAt }));
  return [...approvals, ...commands].filter(({ at }) => at > (snapshot.retargetedAt ?? 0));
}

export const signedOffBy = (input: GateInput): string | undefined => signOffsOf(input)[0]?.by;

/** A pass that says who signed off and why, after `preamble`, if anyone did. */
export function passIfSignedOff(input: GateInput, preamble = ""): GateResult | undefined {
  const [signOff] = signOffsOf(input);
  const why = signOff?.reason ? `: ${signOff.reason}` : ".";
  return signOff && { state: "pass", reason: `${preamble} ${code(signOff.by)} signed off${why}`.trim() };
}
