import { addStatus, newestRuns, statusesOn } from "../checks.js";
import { found } from "../errors.js";
import { created, download, page } from "./replies.js";
import { commitAt } from "./repos.js";
import * as shapes from "./shapes.js";

const runWithId = (state, id) => state.suites.flatMap((suite) => suite.runs).find((run) => run.id === id);
const checkOf = ({ state, params }) => found(runWithId(state, params.check_run_id));
const workflowOf = ({ state, params }) => found(state.suites.find((suite) => suite.runId === params.run_id));

function jobOf({ state, params }) {
  const run = runWithId(state, params.job_id);
  return found(run?.runId && run);
}

function listStatuses(call) {
  const { state, params } = call;
  return page(call, statusesOn(state, commitAt(state, params.ref).sha).reverse(), (status) =>
    shapes.status(state, status),
  );
}

function listJobs(call) {
  const { runs } = workflowOf(call);
  return page(
    call,
    call.params.filter === "all" ? runs : newestRuns(runs),
    (run) => shapes.job(call.state, run),
    "jobs",
  );
}

export const checks = {
  "repos/create-commit-status": [
    "statuses:write",
    ({ state, params, auth, body }) => created(shapes.status(state, addStatus(state, params.sha, auth.login, body))),
  ],
  "repos/list-commit-statuses-for-ref": ["statuses:read", listStatuses],
  "checks/get": ["checks:read", (call) => ({ body: shapes.checkRun(call.state, checkOf(call)) })],
  "checks/list-annotations": ["checks:read", (call) => page(call, checkOf(call).annotations)],
  "actions/get-workflow-run": ["actions:read", (call) => ({ body: shapes.workflowRun(call.state, workflowOf(call)) })],
  "actions/list-jobs-for-workflow-run": ["actions:read", listJobs],
  "actions/get-job-for-workflow-run": ["actions:read", (call) => ({ body: shapes.job(call.state, jobOf(call)) })],
  "actions/download-job-logs-for-workflow-run": [
    "actions:read",
    (call) => download(call, jobOf(call).log, "text/plain"),
  ],
};
