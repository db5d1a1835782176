import { z } from "zod";
import { digest } from "../core/digest.js";
import type { Status } from "../core/snapshot.js";
import { gateStatusOn } from "./checks.js";
import { withSmallerPages, query, type GitHub } from "./client.js";
import { policyFields, policyOf, RawPolicy } from "./policy.js";
import { gatedFields } from "./pull-query.js";
import { connection, RawGated } from "./pull-schema.js";

export interface OpenPull {
  number: number;
  head: string;
  baseBranch: string;
  draft: boolean;
  /** Its place in the merge queue, and the commit that the queue has made for it. */
  queued?: { position: number; sha?: string; status?: Status };
  updatedAt: number;
  status?: Status;
}

const RawOpenPull = z.object({
  number: z.number(),
  headRefOid: z.string(),
  baseRefName: z.string(),
  isDraft: z.boolean(),
  updatedAt: z.string(),
  mergeQueueEntry: z.object({ position: z.number(), headCommit: RawGated.nullable() }).nullable(),
  commits: z.object({ nodes: z.array(z.object({ commit: RawGated })) }),
});
const Answer = z.object({ repository: z.object({ pullRequests: connection(RawOpenPull) }) });

const text = `query OpenPulls($owner: String!, $repo: String!, $size: Int!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN], first: $size, after: $after, orderBy: { field: UPDATED_AT, direction: DESC }) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number headRefOid baseRefName isDraft updatedAt mergeQueueEntry { position headCommit { ${gatedFields} } }
        commits(last: 1) { nodes { commit { ${gatedFields} } } }
      }
    }
  }
}`;

/** The most recently updated first. One request for each 100. */
export async function listOpenPulls(github: GitHub): Promise<OpenPull[]> {
  const pulls: z.infer<typeof RawOpenPull>[] = [];
  let after: string | null = null;
  do {
    const { repository }: z.infer<typeof Answer> = await withSmallerPages((size) =>
      query(github, text, { size, after }, Answer),
    );
    const { nodes, pageInfo } = repository.pullRequests;
    pulls.push(...nodes);
    after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
  } while (after);

  return pulls.map(({ mergeQueueEntry: entry, ...pull }) => ({
    number: pull.number,
    head: pull.headRefOid,
    baseBranch: pull.baseRefName,
    draft: pull.isDraft,
    queued: entry
      ? { position: entry.position, sha: entry.headCommit?.oid, status: gateStatusOn(entry.headCommit) }
      : undefined,
    updatedAt: Date.parse(pull.updatedAt),
    status: gateStatusOn(pull.commits.nodes[0]?.commit),
  }));
}

/** A repository in brief. Each digest changes with whatever would have sent a webhook. */
export interface Activity {
  policy?: string;
  pulls: { number: number; head: string; digest: string }[];
}

const commitFields = `oid
  status { contexts { context state createdAt } }
  checkSuites(last: 100) { nodes { status conclusion updatedAt } }
  statusCheckRollup { contexts(first: 1) { checkRunCountsByState { state count } } }`;

// `updatedAt` is in whole seconds, and CI, a resolved thread and a deletion do not move it.
const pullFields = `number updatedAt headRefOid baseRefName isDraft title reviewDecision
  comments(last: 20) { totalCount nodes { updatedAt } }
  reviews(last: 50) { totalCount nodes { state } }
  reviewThreads(last: 100) { totalCount nodes { isResolved } }
  commits(last: 1) { nodes { commit { ${commitFields} } } }
  mergeQueueEntry { headCommit { ${commitFields} } }`;

// In order of creation, so that activity cannot move a pull request from one page to another.
const activityQuery = `query Activity($owner: String!, $repo: String!, $first: Int!, $after: String) {
  ${policyFields}
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN], first: $first, after: $after, orderBy: { field: CREATED_AT, direction: ASC }) {
      pageInfo { hasNextPage endCursor }
      nodes { ${pullFields} }
    }
  }
}`;

const Pull = z.looseObject({ number: z.int(), headRefOid: z.string(), mergeQueueEntry: z.unknown() });
const ActivityAnswer = RawPolicy.extend({
  repository: z.object({
    pullRequests: z.object({
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      nodes: z.array(Pull),
    }),
  }),
});

/** GitHub charges a point for each hundred lists that a query could return, and this has 8 for each pull request. */
const pointsFor = (pulls: number) => Math.max(1, Math.round((1 + 8 * pulls) / 100));

/** One query for each 50 open pull requests. `expected` sizes it, as its price is set by what it asks for. */
export async function readActivity(github: GitHub, expected: number): Promise<{ activity: Activity; points: number }> {
  const pulls: z.infer<typeof Pull>[] = [];
  let [size, points] = [Math.min(Math.max(expected + 5, 18), 50), 0];
  let after: string | undefined;
  function readPage(first: number): Promise<z.infer<typeof ActivityAnswer>> {
    size = Math.ceil(first);
    points += pointsFor(size);
    return query(github, activityQuery, { first: size, after }, ActivityAnswer);
  }

  for (;;) {
    const answer = await withSmallerPages(readPage, size);
    const { nodes, pageInfo } = answer.repository.pullRequests;
    pulls.push(...nodes);
    after = pageInfo.endCursor ?? undefined;
    if (!pageInfo.hasNextPage) {
      return { activity: { policy: digest([...policyOf(answer).policy]), pulls: digestsOf(pulls) }, points };
    }
  }
}

/** A verdict also depends on the pull requests that share its head, and on those in the merge queue with it. */
function digestsOf(pulls: z.infer<typeof Pull>[]): Activity["pulls"] {
  const queue = digest(pulls.filter(({ mergeQueueEntry }) => mergeQueueEntry));
  const onHead = new Map<string, number[]>();
  for (const { headRefOid, number } of pulls) onHead.set(headRefOid, [...(onHead.get(headRefOid) ?? []), number]);
  return pulls.map((each) => ({
    number: each.number,
    head: each.headRefOid,
    digest: digest([each, onHead.get(each.headRefOid), each.mergeQueueEntry && queue]),
  }));
}
