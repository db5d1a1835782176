import { digest } from "../core/digest.js";
import { persist } from "../github/errors.js";
import { listOpenPulls, type OpenPull } from "../github/pulls.js";
import { isWaiting } from "../report/status.js";
import type { Hint } from "./events.js";
import type { Target } from "./pull.js";
import type { PullWorld } from "./world.js";

const minute = 60_000;

/** In case the webhook for a hold or a review was lost. */
const stillFresh = 30 * minute;
/** Installing Converge must not pay for a review of every abandoned pull request. */
const abandoned = 14 * 24 * 60 * minute;

/** The pull requests that a hint is about. */
export async function targetsOf(
  hint: Hint,
  { github, patience, now }: Pick<PullWorld, "github" | "patience" | "now">,
): Promise<Target[]> {
  if (hint.kind === "pull") return [hint];
  const pulls = await persist(patience, () => listOpenPulls(github));
  const chosen =
    hint.kind === "head" ? pulls.filter(({ head }) => head === hint.head) : toSweep(pulls, hint.all, now());
  return chosen.map(({ number, head }) => ({ number, head }));
}

/** Those that time can cure come first. Both groups are capped, to stay within the rate limit. */
function toSweep(pulls: OpenPull[], all: boolean, now: number): OpenPull[] {
  const live = pulls.filter(({ status, updatedAt }) => status ?? now - updatedAt < abandoned);
  if (all) return live.slice(0, 200);
  const isUrgent = ({ status, draft, queued, updatedAt }: OpenPull) =>
    !status || queued || now - updatedAt < stillFresh || (!draft && isWaiting(status));
  const others = live.filter((pull) => !isUrgent(pull) && pull.status?.state !== "success");
  return [...someOf(live.filter(isUrgent), 40, now), ...someOf(others, 10, now)];
}

/** The odds do not depend on the schedule, so no pull request is passed over for ever. */
function someOf(pulls: OpenPull[], most: number, now: number): OpenPull[] {
  const lot = ({ number }: OpenPull) => digest([number, now]);
  return pulls.length <= most ? pulls : pulls.toSorted((a, b) => lot(a).localeCompare(lot(b))).slice(0, most);
}
