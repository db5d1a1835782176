import {
  addComment,
  addReply,
  addReview,
  deleteComment,
  editPost,
  issueComments,
  react,
  reviewComments,
  threadOf,
} from "../conversation.js";
import { found, unprocessable } from "../errors.js";
import { readMergeable } from "../mergeability.js";
import { addLabels, commitsOf, diffOf, listed, removeLabel } from "../pulls.js";
import { created, diffMedia, page } from "./replies.js";
import * as shapes from "./shapes.js";

const READ = "pull_requests:read";
const WRITE = "pull_requests:write";
const VERDICTS = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" };

const pullOf = ({ state, params }) => found(state.pulls[(params.pull_number ?? params.issue_number) - 1]);
const commentOf = ({ state, params }) => found(issueComments(state).find(({ id }) => id === params.comment_id));
const inlineOf = ({ state, params }) => found(reviewComments(state.pulls).find(({ id }) => id === params.comment_id));
const list = (items, shape) => (call) => page(call, items(pullOf(call), call), (item) => shape(call.state, item));
const labelsOf = (call) => ({ body: pullOf(call).labels.map(shapes.label) });

function getPull(call) {
  const [{ state }, pull] = [call, pullOf(call)];
  const diff = diffMedia(call, state.git.mergeBase(pull.baseSha, pull.headSha), pull.headSha);
  return diff ?? { body: shapes.pullRequest(state, pull, readMergeable(state, pull)) };
}

function listPulls(call) {
  const {
    state: wanted = "open",
    head,
    base,
    sort = "created",
    direction = sort === "created" ? "desc" : "asc",
  } = call.params;
  const pulls = call.state.pulls
    .filter((pull) => wanted === "all" || (wanted === "open") === (pull.state === "OPEN"))
    // GitHub ignores a `head` that names no owner.
    .filter((pull) => !head?.includes(":") || head === `${pull.fork ?? call.state.owner}:${pull.branch}`)
    .filter((pull) => !base || base === pull.base);
  if (sort === "updated") pulls.sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
  return page(call, direction === "desc" ? pulls.reverse() : pulls, (pull) => shapes.pullSummary(call.state, pull));
}

function createReview(call) {
  const [{ state, auth }, pull] = [call, pullOf(call)];
  const { event, body, commit_id: commit, comments } = call.body;
  if (event && event !== "APPROVE" && !body) throw unprocessable("Unprocessable Entity", ["Body is required"]);
  if (event && event !== "COMMENT" && auth.login === pull.author)
    throw unprocessable("Unprocessable Entity", ["Can not approve or request changes on your own pull request"]);
  const review = addReview(state, pull, auth.login, { verdict: VERDICTS[event] ?? "PENDING", body, commit, comments });
  return { body: shapes.review(state, review) };
}

function createReply(call) {
  const [{ state, auth, body }, pull] = [call, pullOf(call)];
  const thread = found(threadOf(pull, inlineOf(call).id));
  return created(shapes.inlineComment(state, addReply(state, pull, thread, auth.login, body.body)));
}

function createComment(call) {
  const comment = addComment(call.state, pullOf(call), call.auth.login, call.body.body);
  return created(shapes.comment(call.state, Object.assign(comment, { viaApi: true })));
}

const update = (postOf, shape) => (call) => ({
  body: shape(call.state, editPost(call.state, postOf(call), call.auth.login, call.body.body)),
});

function removeComment(call) {
  const comment = commentOf(call);
  deleteComment(call.state.pulls[comment.number - 1], comment);
  return { status: 204 };
}

const createReaction = (postOf) => (call) => {
  const { reaction, created } = react(call.state, postOf(call), call.auth.login, call.body.content);
  const { id, content, user, createdAt } = reaction;
  return {
    status: created ? 201 : 200,
    body: { id, content, user: shapes.user(call.state, user), created_at: createdAt },
  };
};

function label(call) {
  const names = (call.body.labels ?? call.body).map((label) => label.name ?? label);
  if (names.some((name) => name.length > 50)) throw unprocessable("Validation Failed");
  addLabels(call.state, pullOf(call), names, call.auth.login);
  return labelsOf(call);
}

function unlabel(call) {
  found(pullOf(call).labels.includes(call.params.name), "Label does not exist");
  removeLabel(call.state, pullOf(call), call.params.name, call.auth.login);
  return labelsOf(call);
}

export const pulls = {
  "pulls/get": [READ, getPull],
  "pulls/list": [READ, listPulls],
  "pulls/list-files": [READ, list((pull, { state }) => diffOf(state, pull).files.slice(0, state.limits.files), listed)],
  "pulls/list-commits": [
    READ,
    list((pull, { state }) => commitsOf(state, pull).slice(0, state.limits.commits), shapes.commit),
  ],
  "pulls/list-reviews": [READ, list((pull) => pull.reviews, shapes.review)],
  "pulls/list-review-comments": [READ, list((pull) => reviewComments([pull]), shapes.inlineComment)],
  "pulls/create-review": [WRITE, createReview],
  "pulls/create-reply-for-review-comment": [WRITE, createReply],
  "pulls/update-review-comment": [WRITE, update(inlineOf, shapes.inlineComment)],
  "issues/list-comments": [READ, list((pull) => pull.comments, shapes.comment)],
  "issues/get-comment": [READ, (call) => ({ body: shapes.comment(call.state, commentOf(call)) })],
  "issues/create-comment": [WRITE, createComment],
  "issues/update-comment": [WRITE, update(commentOf, shapes.comment)],
  "issues/delete-comment": [WRITE, removeComment],
  "issues/list-labels-on-issue": [READ, labelsOf],
  "issues/add-labels": [WRITE, label],
  "issues/remove-label": [WRITE, unlabel],
  "reactions/create-for-issue-comment": [WRITE, createReaction(commentOf)],
  "reactions/create-for-pull-request-review-comment": [WRITE, createReaction(inlineOf)],
};
