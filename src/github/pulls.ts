import { z } from "zod";
import type { Status } from "../core/snapshot.js";
import { gateStatusOn } from "./checks.js";
import { inPages, query, type GitHub } from "./client.js";
import { gatedFields } from "./pull-query.js";
import { connection, RawGated } from "./raw.js";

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
    const { repository }: z.infer<typeof Answer> = await inPages((size) =>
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
