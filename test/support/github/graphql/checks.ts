import { authorize } from "../auth.js";
import {
  latestStatuses,
  newestRuns,
  PASSING,
  runsOn,
  sameContext,
  suiteOf,
  suiteProgress,
  suitesOn,
} from "../checks.js";
import { isRequired } from "../mergeability.js";
import { checkUrl } from "../rest/shapes.js";
import { webUrl } from "../state.js";
import { actor, guarded, identified, upper } from "./common.js";

const required =
  ({ state }, item) =>
  ({ pullRequestNumber, pullRequestId }) => {
    const pull = state.pulls.find(({ number, nodeId }) => number === pullRequestNumber || nodeId === pullRequestId);
    if (!pull) throw new Error("A pull request ID or pull request number is required.");
    return isRequired(state, pull, item);
  };

const annotation = ({ path, message, title, annotation_level, start_line, end_line }) => ({
  ...{ path, message, title, rawDetails: null, annotationLevel: upper(annotation_level) },
  location: { start: { line: start_line, column: null }, end: { line: end_line, column: null } },
});

const checkRun = (context, run) => ({
  ...identified("CheckRun", run.id),
  name: run.name,
  title: run.title,
  summary: run.summary,
  text: null,
  status: upper(run.status),
  conclusion: upper(run.conclusion),
  startedAt: run.startedAt,
  completedAt: run.completedAt,
  detailsUrl: checkUrl(context.state, run),
  url: checkUrl(context.state, run),
  permalink: checkUrl(context.state, run),
  isRequired: required(context, run),
  checkSuite: () => checkSuite(context, suiteOf(context.state, run)),
  annotations: { items: run.annotations, shape: annotation },
});

function checkSuite(context, suite) {
  const { status, conclusion } = suiteProgress(suite);
  const { createdAt, app, workflow } = suite;
  const updatedAt = [createdAt, ...suite.runs.map((run) => run.completedAt ?? run.startedAt)].sort().at(-1);
  const workflowRun = () => ({
    ...identified("WorkflowRun", suite.runId),
    ...{ event: suite.event, createdAt, updatedAt, runAttempt: 1 },
    url: webUrl(context.state, `/actions/runs/${suite.runId}`),
    workflow: { name: workflow, id: `workflow_${suite.path}` },
    file: { path: suite.path },
  });
  return {
    ...identified("CheckSuite", suite.id),
    ...{ status: upper(status), conclusion: upper(conclusion), createdAt, updatedAt },
    app: { ...identified("App", app.id), slug: app.slug, name: app.name },
    workflowRun: workflow && guarded(context, "actions:read", workflowRun),
    checkRuns({ filterBy }) {
      const runs = filterBy?.checkType === "ALL" ? suite.runs : newestRuns(suite.runs);
      return runs.filter(({ name }) => name === (filterBy?.checkName ?? name)).map((run) => checkRun(context, run));
    },
  };
}

const statusContext = (context, status) => ({
  ...identified("StatusContext", status.id),
  context: status.context,
  state: upper(status.state),
  description: status.description,
  targetUrl: status.target_url,
  createdAt: status.createdAt,
  updatedAt: status.createdAt,
  creator: () => actor(context, status.creator),
  isRequired: required(context, status),
});

function combined(statuses, runs = []) {
  const results = [...statuses.map(({ state }) => state), ...runs.map(({ conclusion }) => conclusion ?? "pending")];
  if (results.some((result) => ![...PASSING, "pending"].includes(result))) return "FAILURE";
  return results.includes("pending") ? "PENDING" : "SUCCESS";
}

export function checksOfCommit(context, sha) {
  const { state } = context;
  return {
    status: guarded(context, "statuses:read", () => {
      const statuses = latestStatuses(state, sha);
      const contexts = statuses.map((status) => statusContext(context, status));
      const named = ({ name }) => contexts.find((status) => sameContext(status.context, name));
      return statuses.length ? { state: combined(statuses), contexts, context: named } : null;
    }),
    checkSuites: guarded(context, "checks:read", ({ filterBy }) =>
      suitesOn(state, sha)
        .filter(({ app }) => app.id === (filterBy?.appId ?? app.id))
        .map((suite) => checkSuite(context, suite)),
    ),
    statusCheckRollup: guarded(context, "checks:read", () => {
      authorize(context, "statuses:read");
      const [statuses, runs] = [latestStatuses(state, sha), runsOn(state, sha)];
      // GitHub's order is not chronological, so "the last one wins" has to fail here too.
      const items = [...runs.toReversed(), ...statuses];
      const shape = (item) => (item.kind === "check" ? checkRun : statusContext)(context, item);
      const states = runs.map((run) => upper(run.conclusion ?? run.status));
      const checkRunCountsByState = [...new Set(states)]
        .sort()
        .map((state) => ({ state, count: states.filter((each) => each === state).length }));
      const contexts = { items, shape, checkRunCountsByState };
      return items.length ? { state: combined(statuses, newestRuns(runs)), contexts } : null;
    }),
  };
}
