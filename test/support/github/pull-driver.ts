import { addStatus, latestStatuses, reportCheck, sameContext, suiteFor } from "./checks.js";
import { addComment, addReply, addReview, currentLine, deleteComment, editPost, threadOf } from "./conversation.js";
import { mergeStateStatus } from "./mergeability.js";
import { addLabels, baseTip, commitsOf, headKey, moveBranch, queueOf, recordEvent, removeLabel } from "./pulls.js";
import { account, resolveRef, webUrl, writeCommit } from "./state.js";

const VERDICTS = { APPROVE: "APPROVED", REQUEST_CHANGES: "CHANGES_REQUESTED", COMMENT: "COMMENTED" };

export const readFile = ({ git }, sha, path) => {
  const entry = git.entry(sha, path);
  return entry && git.blob(entry.sha).toString();
};

/** What CI does to a commit, and what the gate said of it. `head()` gives the sha. */
export const commitDriver = (state, head) => ({
  /** `result` is a conclusion, or a status such as "in_progress". */
  check: (name, result = "success", options = {}) => reportCheck(state, options.sha ?? head(), name, result, options),
  /** A run's own state, whatever its jobs say: "queued", "action_required"; undefined follows the jobs again. */
  workflow: (workflow, result, options = {}) =>
    Object.assign(suiteFor(state, head(), { workflow, ...options }), { result }),
  setStatus: (context, result, { creator = "ci-service[bot]", ...rest } = {}) =>
    addStatus(state, head(), creator, { context, state: result, ...rest }),
  status: (context = "converge/gate") =>
    latestStatuses(state, head()).find((status) => sameContext(status.context, context)),
  read: (path) => readFile(state, head(), path),
});

function mergedTree(state, base, head) {
  const tree = state.git.merge(base, head);
  if (!tree) throw new Error(`${head} conflicts with ${base}`);
  return tree;
}

function gitActions(state, pull) {
  const mergeCommit = (parents, message) =>
    writeCommit(state, { parents, tree: mergedTree(state, ...parents), message });
  const mergeIntoBase = () => mergeCommit([baseTip(state, pull), pull.headSha], `Merge pull request #${pull.number}`);

  function moveTo(sha, actor = pull.author) {
    moveBranch(state, headKey(pull), sha, actor);
    return sha;
  }

  function push(files, options = {}) {
    const { message, author = pull.author, amend } = typeof options === "string" ? { message: options } : options;
    const head = state.git.commit(pull.headSha);
    const onto = amend
      ? { parents: head.parents, tree: head.tree, message: message ?? head.message }
      : { parents: [head.sha], message };
    return moveTo(writeCommit(state, { ...onto, files, author }), author.email ? undefined : author);
  }

  return {
    push,
    forcePush: moveTo,
    rebase() {
      const base = baseTip(state, pull);
      const replay = (parent, { sha, message, name, email }) =>
        writeCommit(state, { parents: [parent], tree: mergedTree(state, base, sha), message, author: { name, email } });
      return moveTo(
        commitsOf(state, pull)
          .filter(({ parents }) => parents.length < 2)
          .reduce(replay, base),
      );
    },
    updateBranch: (actor?) =>
      moveTo(mergeCommit([pull.headSha, baseTip(state, pull)], `Merge branch '${pull.base}'`), actor),
    retarget(base, actor = pull.author) {
      if (!state.branches.has(base)) state.branches.set(base, baseTip(state, pull));
      recordEvent(state, pull, "BaseRefChangedEvent", { actor, from: pull.base, to: base });
      Object.assign(pull, { base, baseSha: state.branches.get(base), pinnedBase: undefined });
    },
    applySuggestion(subject, author = pull.author) {
      const comment = subject.comments?.[0] ?? subject;
      const suggestion = /^(`{3,})suggestion\n([^]*?)^\1`*$/m.exec(comment.body)?.[2];
      const last = currentLine(state, pull, comment);
      if (suggestion === undefined || last === null || comment.side === "LEFT")
        throw new Error(`GitHub could not apply this comment as a suggestion:\n${comment.body}`);
      const count = comment.line - (comment.startLine ?? comment.line) + 1;
      const lines = readFile(state, pull.headSha, comment.path).split("\n");
      lines.splice(last - count, count, ...suggestion.split("\n").slice(0, -1));
      return push({ [comment.path]: lines.join("\n") }, { message: "Apply suggestion from code review", author });
    },
    merge() {
      Object.assign(pull, { mergeSha: mergeIntoBase(), state: "MERGED", closedAt: state.now() });
      moveBranch(state, pull.base, pull.mergeSha);
      return pull.mergeSha;
    },
    enqueue() {
      const { base, number } = pull;
      const baseSha = queueOf(state, base).findLast((other) => other !== pull)?.queued ?? baseTip(state, pull);
      const sha = mergeCommit([baseSha, pull.headSha], `Merge pull request #${number}`);
      const branch = `gh-readonly-queue/${base}/pr-${number}-${baseSha}`;
      state.branches.set(branch, sha);
      Object.assign(pull, { queued: sha, queuedAt: state.nextId() });
      return {
        kind: "queue",
        number,
        sha,
        ref: `refs/heads/${branch}`,
        base,
        baseSha,
        ...commitDriver(state, () => sha),
      };
    },
  };
}

function conversationActions(state, pull) {
  const summaryComment = () =>
    pull.comments.find(({ body, viaApi }) => viaApi && body.startsWith("<!-- converge:summary"));
  return {
    comment: (user, body) => addComment(state, pull, user, body),
    editComment: (comment, user, body) => editPost(state, comment, user, body),
    deleteComment: (comment) => deleteComment(pull, comment),
    review(user, verdict = "APPROVED", body = "", options = {}) {
      const name = verdict.toUpperCase();
      return addReview(state, pull, user, { verdict: VERDICTS[name] ?? name, body, ...options });
    },
    dismissReview: (review) => Object.assign(review, { state: "DISMISSED" }),
    thread(user, path, line, body, options = {}) {
      addReview(state, pull, user, { verdict: "COMMENTED", comments: [{ path, line, body, ...options }] });
      return pull.threads.at(-1);
    },
    reply: (thread, user, body) => addReply(state, pull, threadOf(pull, thread.id), user, body),
    resolve: (thread, user) => Object.assign(threadOf(pull, thread.id), { resolvedBy: user }),
    unresolve: (thread) => Object.assign(threadOf(pull, thread.id), { resolvedBy: null }),
    label: (name, user = "bob") => addLabels(state, pull, [name], user),
    unlabel: (name, user = "bob") => removeLabel(state, pull, name, user),
    summaryComment,
    summary: () => summaryComment()?.body,
  };
}

/** Opens a pull request and gives its live record, with what people and CI can do to it. */
export function openPull(state, options = {}) {
  const number = state.pulls.length + 1;
  const { title = "Change the widgets", body = "", author = "alice", draft = false, labels = [] } = options;
  const {
    base = state.defaultBranch,
    branch = `change-${number}`,
    message = title,
    files,
    baseSha: pinnedBase,
  } = options;
  const fork = options.fork === true ? author : options.fork || undefined;
  const key = headKey({ fork, branch });
  account(state, author);
  if (!state.branches.has(base)) state.branches.set(base, resolveRef(state));
  const baseSha = pinnedBase ?? state.branches.get(base);

  let headSha = options.headSha ?? state.branches.get(key);
  if (files || !headSha) {
    const change = files ?? { [`docs/note-${number}.md`]: "A note.\n" };
    headSha = writeCommit(state, { parents: [headSha ?? baseSha], files: change, message, author });
  }
  moveBranch(state, key, headSha, author);

  const id = state.nextId();
  const pull = {
    ...{ kind: "pull", id, nodeId: `pull_${id}`, number, url: webUrl(state, `/pull/${number}`), state: "OPEN" },
    ...{ title, body, author, draft, labels, fork, branch, headSha, base, baseSha, pinnedBase },
    ...{ createdAt: state.now(), updatedAt: state.now(), autoMerge: null, unknownReads: 0 },
    ...{ comments: [], reviews: [], threads: [], timeline: [] },
    get head() {
      return pull.headSha;
    },
  };
  state.pulls.push(pull);
  const edit = (fields) => void Object.assign(pull, fields, { updatedAt: state.now() });
  return Object.assign(
    pull,
    commitDriver(state, () => pull.headSha),
    gitActions(state, pull),
    conversationActions(state, pull),
    {
      edit,
      close: () => edit({ state: "CLOSED", closedAt: state.now(), autoMerge: null }),
      reopen: () => edit({ state: "OPEN", closedAt: undefined, headSha: state.branches.get(key) }),
      ready: () => edit({ draft: false }),
      mergeableUnknown: (reads = Infinity) => void (pull.unknownReads = reads),
      mergeState: () => mergeStateStatus(state, pull),
    },
  );
}
