import { invalid, unprocessable } from "./errors.js";
import { ACTIONS, appNamed } from "./state.js";

const UNFINISHED = ["queued", "in_progress", "pending", "requested", "waiting"];
export const PASSING = ["success", "neutral", "skipped"];

const progress = (result) =>
  UNFINISHED.includes(result) ? { status: result, conclusion: null } : { status: "completed", conclusion: result };

export const suitesOn = (state, sha) => state.suites.filter((suite) => suite.sha === sha);
export const runsOn = (state, sha) => suitesOn(state, sha).flatMap((suite) => suite.runs);
export const suiteOf = (state, run) => state.suites.find((suite) => suite.id === run.suiteId);
export const newestRuns = (runs) => [...new Map(runs.map((run) => [`${run.suiteId} ${run.name}`, run])).values()];

/** A suite follows its check runs, unless it has none or is known to have more to come. */
export function suiteProgress(suite) {
  if (suite.result) return progress(suite.result);
  const runs = newestRuns(suite.runs);
  if (!runs.length) return progress("queued");
  if (runs.some((run) => !run.conclusion)) return progress("in_progress");
  return progress(runs.find((run) => !PASSING.includes(run.conclusion))?.conclusion ?? "success");
}

/** The commit's suite for an app, workflow and event. For Actions it is also the workflow run. */
export function suiteFor(state, sha, { app: slug = ACTIONS.slug, event = "pull_request", newRun, ...options }) {
  const app = appNamed(state, slug);
  const workflow = app === ACTIONS ? (options.workflow ?? "CI") : undefined;
  const same = (suite) => suite.app === app && suite.workflow === workflow && suite.event === event;
  const existing = !newRun && suitesOn(state, sha).findLast(same);
  if (existing) return existing;
  const path = workflow && (options.path ?? `.github/workflows/${workflow.toLowerCase().replace(/\W+/g, "-")}.yml`);
  const ids = { id: state.nextId(), runId: workflow && (options.runId ?? state.nextId()) };
  state.suites.push({ kind: "suite", ...ids, sha, app, workflow, path, event, createdAt: state.now(), runs: [] });
  return state.suites.at(-1);
}

/** Moves an unfinished check run on; after a finished one, the same name is a re-run with a higher id. */
export function reportCheck(state, sha, name, result, options) {
  const suite = suiteFor(state, sha, options);
  let run = suite.runs.find((run) => run.name === name && !run.conclusion);
  if (!run) {
    run = {
      kind: "check",
      id: state.nextId(),
      suiteId: suite.id,
      runId: suite.runId,
      sha,
      name,
      startedAt: state.now(),
    };
    suite.runs.push(run);
  }
  const { log = run.log ?? "", title = null, summary = null } = options;
  const annotations = (options.annotations ?? run.annotations ?? []).map(
    ({ line = 1, level = "failure", ...rest }) => ({
      ...{ start_line: line, end_line: rest.start_line ?? line, annotation_level: level, title: null, message: "" },
      ...rest,
    }),
  );
  const completedAt = UNFINISHED.includes(result) ? null : state.now();
  return Object.assign(run, progress(result), { annotations, log, title, summary, completedAt });
}

export const sameContext = (a, b) => a.toLowerCase() === b.toLowerCase();
export const statusesOn = (state, sha) => state.statuses.filter((status) => status.sha === sha);
export const latestStatuses = (state, sha) => [
  ...new Map(statusesOn(state, sha).map((status) => [status.context.toLowerCase(), status])).values(),
];

export function addStatus(
  state,
  sha,
  creator,
  { context = "default", description = null, target_url = null, ...rest },
) {
  if (!state.git.commit(sha)) throw unprocessable(`No commit found for SHA: ${sha}`);
  if (/[\u{10000}-\u{10FFFF}]/u.test(description))
    throw invalid("Status", "description", "description doesn't accept 4-byte Unicode");
  if (description?.length > 140)
    throw invalid("Status", "description", "description is too long (maximum is 140 characters)");
  if (target_url && !/^https?:\/\//.test(target_url))
    throw invalid("Status", "target_url", "target_url must use http(s) scheme");
  if (statusesOn(state, sha).filter((status) => sameContext(status.context, context)).length >= 1000)
    throw invalid("Status", "context", "This SHA and context has reached the maximum number of statuses.");
  const status = { kind: "status", id: state.nextId(), sha, creator, createdAt: state.now(), state: rest.state };
  state.statuses.push({ ...status, context, description, target_url });
  return state.statuses.at(-1);
}
