import { hunks, shift } from "./diff.js";
import { invalid, unprocessable } from "./errors.js";
import { diffOf, listed } from "./pulls.js";
import { account } from "./state.js";

export const REACTIONS = {
  THUMBS_UP: "+1",
  THUMBS_DOWN: "-1",
  LAUGH: "laugh",
  HOORAY: "hooray",
  CONFUSED: "confused",
  HEART: "heart",
  ROCKET: "rocket",
  EYES: "eyes",
};

export const issueComments = (state) => state.pulls.flatMap((pull) => pull.comments);
export const reviewComments = (pulls) => pulls.flatMap((pull) => pull.threads).flatMap((thread) => thread.comments);
export const threadOf = (pull, id) =>
  pull.threads.find((thread) => thread.id === id || thread.comments.some((comment) => comment.id === id));

function checkLength(body) {
  if (body.length > 65_536 && [...body].length > 65_536)
    throw invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)");
}

function post(state, pull, kind, author, body) {
  checkLength(body);
  if (kind !== "review" && !body.trim()) throw invalid("IssueComment", "body", "Body cannot be blank");
  account(state, author);
  const id = state.nextId();
  const [createdAt, { number }] = [state.now(), pull];
  pull.updatedAt = createdAt;
  return { kind, id, nodeId: `${kind}_${id}`, number, author, body, createdAt, edits: [], reactions: [] };
}

export function addComment(state, pull, author, body) {
  pull.comments.push(post(state, pull, "comment", author, body));
  return pull.comments.at(-1);
}

export function editPost(state, post, editor, body) {
  checkLength(body);
  if (body === post.body) return post;
  post.edits.push({ editor, at: state.now(), from: post.body });
  state.pulls[post.number - 1].updatedAt = state.now();
  return Object.assign(post, { body });
}

export function deleteComment(pull, { id }) {
  for (const holder of [pull, ...pull.threads, ...pull.reviews])
    holder.comments = holder.comments.filter((comment) => comment.id !== id);
  pull.threads = pull.threads.filter((thread) => thread.comments.length);
}

export function react(state, post, user, content) {
  const existing = post.reactions.find((reaction) => reaction.user === user && reaction.content === content);
  if (!existing) post.reactions.push({ id: state.nextId(), user, content, createdAt: state.now() });
  return { reaction: existing ?? post.reactions.at(-1), created: !existing };
}

function anchorFault(state, files, { path, line, side = "RIGHT", start_line: start, start_side: startSide = side }) {
  const file = files.find(({ filename }) => filename === path);
  if (!file) return "Path could not be resolved";
  const hunkAt = (side, line) =>
    hunks(listed(state, file).patch).findIndex(
      ({ [side]: range }) => line >= range?.start && line < range.start + range.count,
    );
  if (hunkAt(side, line) < 0) return "Line could not be resolved";
  if (start === undefined) return undefined;
  if (start >= line) return "Pull request review thread start line must precede the end line.";
  if (hunkAt(startSide, start) !== hunkAt(side, line))
    return "Pull request review thread start line must be part of the same hunk as the line.";
}

/** All or nothing: one bad anchor fails the whole review. `comments` are in the REST API's shape. */
export function addReview(state, pull, author, { verdict, body = "", commit = pull.headSha, comments = [] }) {
  if (!state.git.commit(commit))
    throw unprocessable("Unprocessable Entity", ["The commitOID is not part of the pull request"]);
  const faults = comments.flatMap((comment) => anchorFault(state, diffOf(state, pull, commit).files, comment) ?? []);
  if (faults.length) throw unprocessable("Unprocessable Entity", faults);

  const review = { ...post(state, pull, "review", author, body), state: verdict, commit };
  review.comments = comments.map(({ path, line, side = "RIGHT", start_line: startLine, body }) => ({
    ...post(state, pull, "inline", author, body),
    ...{ path, line, startLine, side, commit, reviewId: review.id },
  }));
  pull.reviews.push(review);
  for (const comment of review.comments) {
    const { number, path, line, startLine, side } = comment;
    const place = { number, path, line, startLine, side, commit };
    pull.threads.push({ kind: "thread", id: state.nextId(), ...place, comments: [comment], resolvedBy: null });
  }
  return review;
}

/** GitHub wraps every reply in an empty review of its own. */
export function addReply(state, pull, thread, author, body) {
  const [first] = thread.comments;
  const reply = { ...first, ...post(state, pull, "inline", author, body), replyTo: first.id };
  const review = addReview(state, pull, author, { verdict: "COMMENTED" });
  review.comments.push(Object.assign(reply, { reviewId: review.id }));
  thread.comments.push(reply);
  return reply;
}

/** Where a thread's or an inline comment's last line is on the current head; null once it is outdated. */
export function currentLine(state, pull, { commit, path, line, startLine = line, side }) {
  if (commit === pull.headSha) return line;
  if (!diffOf(state, pull).files.some(({ filename }) => filename === path)) return null;
  const [before, after] = [commit, pull.headSha].map((sha) => state.git.entry(sha, path)?.sha);
  if (before === after || side === "LEFT") return line;
  const moved = before && after ? shift(state.git.blobDiff(before, after), startLine, line) : null;
  return moved === null ? null : line + moved;
}

export function opinionatedReviews(pull) {
  const opinions = pull.reviews.filter((review) => !["COMMENTED", "PENDING"].includes(review.state));
  const latest = new Map(opinions.map((review) => [review.author, review]));
  return [...latest.values()].filter((review) => review.state !== "DISMISSED");
}
