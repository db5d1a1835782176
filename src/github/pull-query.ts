import { ConvergeError } from "../core/errors.js";
import { limits } from "../core/limits.js";
import { configPaths, policyPaths } from "../core/policy.js";
import { query, type GitHub } from "./client.js";
import type { Connection, RawAnswer, RawCommit, RawPull } from "./raw.js";

const actor = "__typename login";
const post = `fullDatabaseId databaseId url body createdAt lastEditedAt viewerDidAuthor author { ${actor} } editor { ${actor} }`;
const comment = `${post} reactionGroups { viewerHasReacted }`;
const run = "workflowRun { databaseId event workflow { id name } }";
const statuses = "status { contexts { context state description targetUrl } }";

const paged = (name: string, fields: string) =>
  `${name}(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;

const lists = {
  comments: paged("comments", comment),
  reviews: paged("reviews", `${post} state submittedAt commit { oid }`),
  threads: paged(
    "reviewThreads",
    `path line isOutdated isResolved resolvedBy { login } comments(first: 100) { totalCount nodes { ${comment} } }`,
  ),
  suites: paged("checkSuites", `status conclusion createdAt app { databaseId } ${run}`),
  contexts: `statusCheckRollup { ${paged(
    "contexts",
    `__typename
    ... on CheckRun {
      databaseId name status conclusion startedAt isRequired(pullRequestNumber: $number)
      checkSuite { app { databaseId } ${run} }
      annotations(first: 50) { totalCount nodes { path annotationLevel message location { start { line } end { line } } } }
    }
    ... on StatusContext { context state description targetUrl createdAt isRequired(pullRequestNumber: $number) }`,
  )} }`,
};

const commitFields = `oid ${lists.contexts} ${lists.suites} associatedPullRequests(first: 20) { nodes { state headRefOid url } }`;

const files = (paths: string[]) =>
  paths.map((path, index) => `f${index}: object(expression: "HEAD:${path}") { ... on Blob { text } }`).join("\n");

const firstPage = `query Pull($owner: String!, $repo: String!, $number: Int!, $after: String) {
  shared: repository(owner: $owner, name: ".github") { ${files(configPaths)} }
  repository(owner: $owner, name: $repo) {
    ${files(policyPaths)}
    workflows: object(expression: "HEAD:.github/workflows") { ... on Tree { entries { name } } }
    pullRequest(number: $number) {
      id url title body state isDraft isCrossRepository changedFiles additions deletions
      mergeable mergeStateStatus reviewDecision author { ${actor} }
      headRefName headRefOid baseRefName baseRefOid
      baseRef { target { oid ... on Commit { statusCheckRollup { contexts(first: 30) { nodes {
        ... on CheckRun { checkSuite { app { slug } } }
        ... on StatusContext { context }
      } } } } } }
      autoMergeRequest { enabledAt }
      mergeQueueEntry { headCommit { oid ${statuses} } }
      labels(first: 100) { nodes { name } }
      timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT]) { nodes { ... on BaseRefChangedEvent { createdAt } } }
      commits(last: 1) { totalCount nodes { commit { ${commitFields} } } }
      ${lists.comments} ${lists.reviews} ${lists.threads}
    }
  }
}`;

async function queryRepository<T>(github: GitHub, number: number, fields: string, after?: string): Promise<T> {
  // GraphQL refuses a variable that is declared and not used.
  const declared = ["$number: Int!", "$after: String"].filter((each) => fields.includes(each.split(":")[0] ?? ""));
  const text = `query($owner: String!, $repo: String!, ${declared.join(", ")}) { repository(owner: $owner, name: $repo) { it: ${fields} } }`;
  return (await query<{ repository: { it: T } }>(github, text, { number, after })).repository.it;
}

export const queryPull = (github: GitHub, number: number, fields: string, after?: string): Promise<RawPull> =>
  queryRepository(github, number, `pullRequest(number: $number) { ${fields} }`, after);

/** One request, unless a list has more than 100 entries. */
export async function queryWholePull(
  github: GitHub,
  number: number,
): Promise<{ answer: RawAnswer; commit: RawCommit }> {
  const answer = await query<RawAnswer>(github, firstPage, { number });
  const pull = answer.repository.pullRequest;
  const onPull = (fields: string, after: string) => queryPull(github, number, fields, after);
  const onHead = (fields: string, after?: string) =>
    queryRepository<RawCommit>(
      github,
      number,
      `object(oid: "${pull.headRefOid}") { ... on Commit { ${fields} } }`,
      after,
    );

  // The list of commits is capped, and can lag behind a push.
  const listed = pull.commits.nodes[0]?.commit;
  const commit = listed?.oid === pull.headRefOid ? listed : await onHead(commitFields);
  await Promise.all([
    complete("comments", pull.comments, async (after) => (await onPull(lists.comments, after)).comments),
    complete("reviews", pull.reviews, async (after) => (await onPull(lists.reviews, after)).reviews),
    complete("threads", pull.reviewThreads, async (after) => (await onPull(lists.threads, after)).reviewThreads),
    complete("check suites", commit.checkSuites, async (after) => (await onHead(lists.suites, after)).checkSuites),
    complete(
      "checks",
      commit.statusCheckRollup?.contexts,
      async (after) => (await onHead(lists.contexts, after)).statusCheckRollup?.contexts,
    ),
  ]);
  if (pull.reviewThreads.nodes.some((thread) => thread.comments.totalCount > 100))
    throw tooMany("100 comments in one thread");
  return { answer, commit };
}

type List<T> = Connection<T> | null | undefined;

async function complete<T>(
  what: string,
  list: List<T>,
  pageAfter: (cursor: string) => Promise<List<T>>,
): Promise<void> {
  for (let pages = 1, last = list; last?.pageInfo.hasNextPage; pages++) {
    if (pages === limits.pages) throw tooMany(`${limits.pages * 100} ${what}`);
    last = await pageAfter(last.pageInfo.endCursor);
    list?.nodes.push(...(last?.nodes ?? []));
  }
}

const tooMany = (what: string) =>
  new ConvergeError(`This pull request has over ${what}, more than Converge reads. Delete some, or open a new one.`);
