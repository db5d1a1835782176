import { statusContext, type Status } from "../core/snapshot.js";
import { gateStatus } from "./checks.js";
import { query, type GitHub } from "./client.js";
import type { Connection, RawStatus } from "./raw.js";

export interface OpenPull {
  number: number;
  head: string;
  draft: boolean;
  queued: boolean;
  updatedAt: number;
  status?: Status;
}

interface RawOpenPull {
  number: number;
  headRefOid: string;
  isDraft: boolean;
  updatedAt: string;
  mergeQueueEntry: object | null;
  commits: { nodes: { commit: { status: { context: RawStatus | null } | null } }[] };
}

const text = `query OpenPulls($owner: String!, $repo: String!, $after: String) {
  repository(owner: $owner, name: $repo) {
    pullRequests(states: [OPEN], first: 100, after: $after, orderBy: { field: UPDATED_AT, direction: DESC }) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number headRefOid isDraft updatedAt mergeQueueEntry { position }
        commits(last: 1) { nodes { commit { status { context(name: "${statusContext}") { context state description targetUrl } } } } }
      }
    }
  }
}`;

/** The most recently updated first. One request for each 100. */
export async function listOpenPulls(github: GitHub): Promise<OpenPull[]> {
  const pulls: RawOpenPull[] = [];
  let after: string | undefined;
  do {
    const { repository } = await query<{ repository: { pullRequests: Connection<RawOpenPull> } }>(github, text, {
      after,
    });
    const { nodes, pageInfo } = repository.pullRequests;
    pulls.push(...nodes);
    after = pageInfo.hasNextPage ? pageInfo.endCursor : undefined;
  } while (after);

  return pulls.map((pull) => {
    const status = pull.commits.nodes[0]?.commit.status?.context;
    return {
      number: pull.number,
      head: pull.headRefOid,
      draft: pull.isDraft,
      queued: Boolean(pull.mergeQueueEntry),
      updatedAt: Date.parse(pull.updatedAt),
      status: gateStatus(status ? [status] : []),
    };
  });
}
