import { hintsOf } from "../../src/engine/events/hints.js";

/**
 * The first job that the workflow which `init` writes starts for an event: none, `list`, or the job of the one pull
 * request that the event names. test/workflows checks this against the real workflow.
 */
export function routeOf(event, payload): { kind: "none" } | { kind: "list" } | { kind: "pull"; number: number } {
  const [hint, ...more] = hintsOf(event, payload);
  const { pull_request: pull, workflow_run: run, check_suite: suite, repository, sender, action } = payload;
  const isIdle =
    (pull && (pull.head.repo?.id !== repository.id || sender.login === "dependabot[bot]")) ||
    (run?.name === "Converge relay" && run.conclusion !== "success") ||
    (run?.event === "schedule" && run.pull_requests.length === 0) ||
    (action === "in_progress" && run?.run_attempt === 1);
  if (!hint || isIdle) return { kind: "none" };
  const isNamed = hint.kind === "pull" && more.length === 0 && !hint.closed && !hint.queued;
  return isNamed && !(run ?? suite)?.pull_requests[1] ? { kind: "pull", number: hint.number } : { kind: "list" };
}
