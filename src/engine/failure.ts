import { attachment, attachmentOf, isUntouched, mark } from "../core/marks.js";
import type { Plan } from "../core/plan.js";
import { statusLink } from "../core/status-link.js";
import { apply } from "../github/apply.js";
import { explain, isPassing } from "../github/errors.js";
import { WriteLimit } from "../github/pacing.js";
import type { Glance } from "../github/snapshot.js";
import { failureStatus } from "../report/status.js";
import { renderFailure } from "../report/summary.js";
import { ownSummary } from "./memory.js";
import { statusWrite } from "./plan.js";
import type { Target } from "./pull.js";
import type { PullWorld } from "./world.js";

/** Shows why the gate could not be evaluated, as far as GitHub lets it. The ledger stays as it was. */
export async function reportFailure(
  error: unknown,
  target: Target,
  glance: Glance | undefined,
  world: PullWorld,
): Promise<void> {
  // A summary that must wait its turn does not make a right status wrong.
  if (error instanceof WriteLimit && !error.leavesGreen) return;
  const mayPass = isPassing(error);
  // Trouble that will pass changes nothing, except that a green does not outlive a look that could not finish.
  if (
    glance?.open === false ||
    (mayPass && ![glance?.status, glance?.queued?.status].some((shown) => shown?.state === "success"))
  )
    return;

  const problem = explain(error);
  const status = failureStatus(
    problem,
    glance ? statusLink(glance.url, { ...glance.lastStatus, waiting: false, asks: undefined }) : "",
  );
  const heads = [glance?.head ?? target.head, target.queued ?? glance?.queued?.sha].flatMap((sha) => sha ?? []);
  const plan: Plan = heads.flatMap((sha) =>
    statusWrite(sha, status, sha === glance?.head ? glance.status : glance?.queued?.status),
  );

  if (glance && !mayPass) {
    const summary = ownSummary(glance);
    const ledger = summary && isUntouched(summary) ? attachmentOf(summary) : "";
    const body = [mark("summary"), renderFailure(problem), ledger && attachment(ledger)].join("\n\n").trim();
    if (body !== summary?.body) plan.push({ kind: "comment", body, replaces: summary?.id });
  }
  for (const write of plan) {
    await apply(world.github, target.number, [write], world.warn).catch(() =>
      world.warn(`Could not write the ${write.kind}.`),
    );
  }
}
