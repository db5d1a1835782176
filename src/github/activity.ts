import { z } from "zod";
import { digest } from "../core/digest.js";
import { inPages, query, type GitHub } from "./client.js";
import { policyFields, policyOf, RawPolicy } from "./policy.js";

/** A repository in brief. Each digest changes with whatever would have sent a webhook. */
export interface Activity {
  policy?: string;
  pulls: { number: number; head: string; digest: string }[];
}

const commit = `oid
  status { contexts { context state createdAt } }
  checkSuites(last: 100) { nodes { status conclusion updatedAt } }
  statusCheckRollup { contexts(first: 1) { checkRunCountsByState { state count } } }`;

// `updatedAt` is in whole seconds, and CI, a resolved thread and a deletion do not move it.
const pull = `number updatedAt headRefOid baseRefName isDraft title reviewDecision
  comments(last: 20) { totalCount nodes { updatedAt } }
  reviews(last: 50) { totalCount nodes { state } }
  reviewThreads(last: 100) { totalCount nodes { isResolved } }
  commits(last: 1) { nodes { commit { ${commit} } } }
  mergeQueueEntry { headCommit { ${commit} } }`;

// In order of creation, so that activity cannot move a pull request from one page to another.
const text = `query Activity($owner: String!, $repo: String!, $first: Int!, $after: String) {
  ${policyFields}
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN], first: $first, after: $after, orderBy: { field: CREATED_AT, direction: ASC }) {
      pageInfo { hasNextPage endCursor }
      nodes { ${pull} }
    }
  }
}`;

const Pull = z.looseObject({ number: z.int(), headRefOid: z.string(), mergeQueueEntry: z.unknown() });
const Answer = RawPolicy.extend({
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
  function readPage(first: number): Promise<z.infer<typeof Answer>> {
    size = Math.ceil(first);
    points += pointsFor(size);
    return query(github, text, { first: size, after }, Answer);
  }

  for (;;) {
    const answer = await inPages(readPage, size);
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
