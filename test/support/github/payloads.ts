import { suiteFor, suiteOf, suitesOn } from "./checks.js";
import { threadOf } from "./conversation.js";
import { follow, publishedJson } from "./published.js";
import * as shapes from "./rest/shapes.js";

const examples = publishedJson("webhooks-examples/api.github.com/index.json");
const webhooks = publishedJson("openapi-webhooks/generated/api.github.com.json");
const UNKNOWN = { mergeable: "UNKNOWN", status: "UNKNOWN" };

/** Where GitHub publishes no example of an action, its schema says which of a sibling's keys belong. */
function example(event, action) {
  const all = examples().find(({ name }) => name === event)?.examples ?? [];
  const exact = all.find((payload) => payload.action === action);
  if (exact) return exact;
  const hook = webhooks().webhooks[[event, action].filter(Boolean).join("-").replaceAll("_", "-")];
  if (!hook) throw new Error(`GitHub sends no ${event} event with the action ${action}`);
  const { properties = {} } = follow(webhooks(), hook.post.requestBody.content["application/json"].schema);
  return Object.fromEntries(Object.entries(all[0] ?? {}).filter(([key]) => key in properties));
}

const isObject = (value) => value && typeof value === "object" && !Array.isArray(value);

function overlay(base, top) {
  if (!isObject(base) || !isObject(top)) return top;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(top).map(([key, value]) => [key, overlay(base[key], value)])),
  };
}

function suiteAbout(state, subject) {
  if (subject.kind === "suite") return subject;
  if (subject.kind === "check") return suiteOf(state, subject);
  return suitesOn(state, subject.sha).at(-1) ?? Object.assign(suiteFor(state, subject.sha, {}), { result: "success" });
}

function pullRequestEvent(state, { pull, action }) {
  const last = pull.timeline.at(-1);
  const extra = {
    synchronize: { before: pull.before ?? pull.baseSha, after: pull.headSha },
    edited: { changes: last?.type === "BaseRefChangedEvent" ? { base: { ref: { from: last.from } } } : {} },
    [last?.type === "LabeledEvent" ? "labeled" : "unlabeled"]: last?.name && { label: shapes.label(last.name) },
  }[action];
  return { number: pull.number, pull_request: shapes.pullRequest(state, pull, UNKNOWN), ...extra };
}

const changes = ({ edits }, action) => action === "edited" && { changes: { body: { from: edits.at(-1)?.from } } };

const events = {
  pull_request: pullRequestEvent,
  issue_comment(state, { subject, pull, action }) {
    const comment = subject.kind === "pull" ? pull.comments.at(-1) : subject;
    const issue = shapes.issue(state, pull);
    const pull_request = { url: issue.url, html_url: issue.html_url };
    return { issue: { ...issue, pull_request }, comment: shapes.comment(state, comment), ...changes(comment, action) };
  },
  pull_request_review(state, { subject, pull }) {
    const review = shapes.review(state, subject.kind === "pull" ? pull.reviews.at(-1) : subject);
    return { review: { ...review, state: review.state.toLowerCase() }, pull_request: shapes.pullSummary(state, pull) };
  },
  pull_request_review_comment(state, { subject, pull, action }) {
    const comment = subject.kind === "inline" ? subject : (subject.comments ?? pull.threads.at(-1).comments).at(-1);
    return {
      comment: shapes.inlineComment(state, comment),
      pull_request: shapes.pullSummary(state, pull),
      ...changes(comment, action),
    };
  },
  pull_request_review_thread(state, { subject, pull }) {
    const { id, comments } = threadOf(pull, subject.id) ?? pull.threads.at(-1);
    const thread = {
      node_id: `PullRequestReviewThread_${id}`,
      comments: comments.map((comment) => shapes.inlineComment(state, comment)),
    };
    return { thread, pull_request: shapes.pullSummary(state, pull) };
  },
  check_run: (state, { subject }) => ({
    check_run: shapes.checkRun(state, subject.kind === "check" ? subject : suiteAbout(state, subject).runs.at(-1)),
  }),
  check_suite: (state, { subject }) => ({ check_suite: shapes.checkSuite(state, suiteAbout(state, subject)) }),
  workflow_run(state, { subject }) {
    const run = shapes.workflowRun(state, suiteAbout(state, subject));
    return { workflow_run: run, workflow: { name: run.name, path: run.path } };
  },
  status(state, { subject }) {
    const record = subject.kind === "status" ? subject : state.statuses.findLast(({ sha }) => sha === subject.sha);
    const { creator, ...status } = shapes.status(state, record);
    const commit = shapes.commit(state, state.git.commit(record.sha));
    const branches = [...state.branches].filter(([name, tip]) => tip === record.sha && !name.includes(":"));
    return {
      ...status,
      sha: record.sha,
      commit,
      branches: branches.map(([name, sha]) => ({ name, commit: { sha } })),
      sender: creator,
    };
  },
  merge_group: (_state, { subject: { sha, ref, base, baseSha } }) => ({
    merge_group: {
      head_sha: sha,
      head_ref: ref,
      base_sha: baseSha,
      base_ref: `refs/heads/${base}`,
      head_commit: { id: sha },
    },
  }),
  push(state, { subject: branch = state.defaultBranch }) {
    const { sha, parents } = state.git.commit(state.branches.get(branch));
    const commits = [{ id: sha }];
    return {
      ref: `refs/heads/${branch}`,
      before: parents[0] ?? "0".repeat(40),
      after: sha,
      created: false,
      deleted: false,
      commits,
      head_commit: commits[0],
    };
  },
  installation: (state) => ({ installation: shapes.installation(state), repositories: [shapes.repository(state)] }),
  installation_repositories: (state) => ({
    installation: shapes.installation(state),
    repositories_added: [shapes.repository(state)],
  }),
  workflow_dispatch: (state, { subject: inputs = {} }) => ({ inputs, ref: `refs/heads/${state.defaultBranch}` }),
};

/** `subject` is whatever the driver returned; a pull request stands for its newest comment, review, check and so on. */
export function payload(state, name, action, subject, overrides = {}) {
  if (name === "schedule") return { schedule: "*/15 * * * *", ...overrides };
  const event = name === "pull_request_target" ? "pull_request" : name;
  if (!events[event]) throw new Error(`The ${event} event is not implemented by the local GitHub`);
  const pull = state.pulls[subject?.number - 1];
  const about = subject?.kind === "pull" ? { kind: "pull", sha: pull.headSha } : subject;
  const fields = events[event](state, { subject: about, pull, action });

  const app = (fields.check_run ?? fields.check_suite)?.app;
  const actor = (action === "edited" && about?.edits?.at(-1)?.editor) || (action === "resolved" && about?.resolvedBy);
  const author =
    (fields.comment ?? fields.review)?.user.login ?? (app && `${app.slug}[bot]`) ?? pull?.author ?? "alice";
  const common = {
    ...(action && { action }),
    repository: shapes.repository(state),
    organization: { login: state.owner },
    installation: { id: state.app.installationId },
    sender: shapes.user(state, actor || author),
  };
  const sender = typeof overrides.sender === "string" && { sender: shapes.user(state, overrides.sender) };
  const merged = [common, fields, { ...overrides, ...sender }].reduce(overlay, example(event, action ?? undefined));
  return JSON.parse(JSON.stringify(merged));
}
