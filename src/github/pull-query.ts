import { z } from "zod";
import { ConvergeError } from "../core/errors.js";
import { limits } from "../core/limits.js";
import { statusContext } from "../core/snapshot.js";
import { withSmallerPages, query, type GitHub } from "./client.js";
import { Stale } from "./errors.js";
import { policyFields, RawPolicy } from "./policy.js";
import { RawCommit, RawPull, type Connection } from "./pull-schema.js";

const actor = "__typename login";
const post = `fullDatabaseId url body createdAt lastEditedAt viewerDidAuthor authorAssociation author { ${actor} } editor { ${actor} }`;
const comment = `${post} reactionGroups { viewerHasReacted }`;
const source = "app { databaseId slug } workflowRun { databaseId event workflow { id name } }";
const status = "context state description targetUrl createdAt";

export const gatedFields = `oid status { context(name: "${statusContext}") { ${status} } }`;

const paged = (name: string, fields: string) =>
  `${name}(first: $size, after: $after) { pageInfo { hasNextPage endCursor } nodes { ${fields} } }`;

const lists = {
  comments: paged("comments", comment),
  reviews: paged("reviews", `${post} state submittedAt commit { oid }`),
  reviewThreads: paged(
    "reviewThreads",
    `id path line isOutdated isResolved resolvedBy { login }
    comments(first: 100) { totalCount nodes { ${comment} pullRequestReview { fullDatabaseId } } }`,
  ),
  checkSuites: paged("checkSuites", `status conclusion createdAt ${source}`),
  statusCheckRollup: `statusCheckRollup { ${paged(
    "contexts",
    `__typename
    ... on CheckRun {
      databaseId name title status conclusion startedAt isRequired(pullRequestNumber: $number)
      checkSuite { ${source} }
      annotations(first: 50) { totalCount nodes { path annotationLevel message location { start { line } end { line } } } }
    }
    ... on StatusContext { ${status} isRequired(pullRequestNumber: $number) creator { ${actor} } }`,
  )} }`,
};

const commitFields = `oid message committedDate ${lists.statusCheckRollup} ${lists.checkSuites}
  associatedPullRequests(first: 20) { nodes { state headRefOid url } }`;

const firstPage = `query Pull($owner: String!, $repo: String!, $number: Int!, $size: Int!, $after: String) {
  ${policyFields}
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) {
      id url title body state createdAt isDraft isCrossRepository changedFiles additions deletions
      mergeable mergeStateStatus reviewDecision authorAssociation author { ${actor} }
      headRepository { nameWithOwner } headRefName headRefOid baseRefName baseRefOid
      baseRef {
        refUpdateRule { requiresConversationResolution }
        target { oid ... on Commit { statusCheckRollup { contexts(first: 30) { nodes {
          ... on CheckRun { checkSuite { app { slug } } }
          ... on StatusContext { context }
        } } } } }
      }
      autoMergeRequest { enabledAt }
      mergeQueueEntry { headCommit { ${gatedFields} } }
      labels(first: 100) { nodes { name } }
      retargets: timelineItems(last: 1, itemTypes: [BASE_REF_CHANGED_EVENT]) { nodes { ... on BaseRefChangedEvent { createdAt } } }
      forcePushes: timelineItems(last: 5, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
        nodes { ... on HeadRefForcePushedEvent { beforeCommit { ${gatedFields} } } }
      }
      history: commits(last: $size) { nodes { commit { ${gatedFields} parents { totalCount } author { user { login } } } } }
      commits(last: 1) { totalCount nodes { commit { ${commitFields} } } }
      ${lists.comments} ${lists.reviews} ${lists.reviewThreads}
    }
  }
}`;

const RawAnswer = RawPolicy.extend({ repository: z.object({ pullRequest: RawPull }) });
export type RawAnswer = z.infer<typeof RawAnswer>;

interface Page {
  number: number;
  size?: number;
  after?: string;
}

async function queryRepository<T>(github: GitHub, fields: string, page: Page, it: z.ZodType<T>): Promise<T> {
  // GraphQL refuses a variable that is declared and not used.
  const declared = ["$number: Int!", "$size: Int!", "$after: String"].filter((each) =>
    fields.includes(each.split(":")[0] ?? ""),
  );
  const text = `query($owner: String!, $repo: String!, ${declared.join(", ")}) { repository(owner: $owner, name: $repo) { it: ${fields} } }`;
  return (await query(github, text, { ...page }, z.object({ repository: z.object({ it }) }))).repository.it;
}

const onPull = (fields: string) => `pullRequest(number: $number) { ${fields} }`;
const onCommit = (sha: string, fields: string) => `object(oid: ${JSON.stringify(sha)}) { ... on Commit { ${fields} } }`;

/** `fields` names plain fields, with spaces between them. */
export function queryPull(github: GitHub, number: number, fields: string): Promise<RawPull> {
  const mask = Object.fromEntries(fields.split(" ").map((name) => [name, true]));
  return queryRepository(github, onPull(fields), { number }, RawPull.pick(mask as { id: true })) as Promise<RawPull>;
}

/** One request, unless a list is longer than a page. */
export const queryWholePull = (github: GitHub, number: number): Promise<{ answer: RawAnswer; commit: RawCommit }> =>
  withSmallerPages(async (size) => {
    const answer = await query(github, firstPage, { number, size }, RawAnswer);
    const pull = answer.repository.pullRequest;
    const more = <K extends "comments" | "reviews" | "reviewThreads">(name: K, what: string) =>
      complete<unknown>(what, pull[name], async (after) => {
        const shape = z.record(z.literal(name), RawPull.shape[name]);
        return (await queryRepository(github, onPull(lists[name]), { number, size, after }, shape))[name];
      });

    // The list of commits is capped, and can lag behind a push.
    const listed = pull.commits.nodes.find(({ commit }) => commit.oid === pull.headRefOid)?.commit;
    const [commit] = await Promise.all([
      wholeCommit(github, pull.headRefOid, { number, size }, listed),
      more("comments", "comments"),
      more("reviews", "reviews"),
      more("reviewThreads", "threads"),
    ]);
    if (pull.reviewThreads.nodes.some((thread) => thread.comments.totalCount > 100))
      throw tooMany("100 comments in one thread");
    return { answer, commit };
  });

/** A commit with all its checks, as they bear on pull request `number`. */
export const queryCommit = (github: GitHub, number: number, sha: string): Promise<RawCommit> =>
  withSmallerPages((size) => wholeCommit(github, sha, { number, size }));

async function wholeCommit(github: GitHub, sha: string, page: Page, first?: RawCommit): Promise<RawCommit> {
  const commit = first ?? (await queryRepository(github, onCommit(sha, commitFields), page, RawCommit));
  const next = <T>(fields: string, after: string, shape: z.ZodType<T>) =>
    queryRepository(github, onCommit(sha, fields), { ...page, after }, shape);
  await Promise.all([
    complete("check suites", commit.checkSuites, async (after) => {
      return (await next(lists.checkSuites, after, RawCommit.pick({ checkSuites: true }))).checkSuites;
    }),
    complete("checks", commit.statusCheckRollup?.contexts, async (after) => {
      const shape = RawCommit.pick({ statusCheckRollup: true });
      return (await next(lists.statusCheckRollup, after, shape)).statusCheckRollup?.contexts;
    }),
  ]);
  return commit;
}

type List<T> = Connection<T> | null | undefined;

async function complete<T>(what: string, list: List<T>, pageAfter: (cursor: string) => Promise<List<T>>) {
  for (let last = list; list && last?.pageInfo.hasNextPage;) {
    if (list.nodes.length >= limits.pages * 100) throw tooMany(`${limits.pages * 100} ${what}`);
    last = await pageAfter(last.pageInfo.endCursor ?? "");
    if (!last?.nodes.length) throw new Stale(`a page of ${what} was missing`);
    list.nodes.push(...last.nodes);
  }
}

const tooMany = (what: string) =>
  new ConvergeError(`This pull request has over ${what}, more than Converge reads. Delete some, or open a new one.`);

export const currentHead = async (github: GitHub, number: number): Promise<string> =>
  (await queryPull(github, number, "headRefOid")).headRefOid;
