import type { Post, Review, Snapshot, Thread } from "../core/snapshot.js";
import type { RawActor, RawPost, RawPull } from "./raw.js";

/** GraphQL leaves the suffix off a bot's login, and gives a deleted account none. */
export const loginOf = (actor: RawActor): string =>
  actor?.__typename === "Bot" ? `${actor.login}[bot]` : (actor?.login ?? "ghost");

const postOf = (kind: Post["kind"], raw: RawPost): Post => ({
  id: raw.fullDatabaseId,
  kind,
  url: raw.url,
  author: loginOf(raw.author),
  body: raw.body,
  createdAt: Date.parse(raw.createdAt),
  edit: raw.lastEditedAt ? { by: loginOf(raw.editor), at: Date.parse(raw.lastEditedAt) } : undefined,
  mine: raw.viewerDidAuthor,
  reacted: raw.reactionGroups?.some((group) => group.viewerHasReacted) ?? false,
});

/** Those whom GitHub shows as belonging to the repository. That is only a hint of write access. */
export function membersOf(pull: RawPull): string[] {
  const inThreads = pull.reviewThreads.nodes.flatMap((thread) => thread.comments.nodes);
  return [pull, ...pull.comments.nodes, ...pull.reviews.nodes, ...inThreads]
    .filter(({ authorAssociation }) => ["OWNER", "MEMBER", "COLLABORATOR"].includes(authorAssociation))
    .map(({ author }) => loginOf(author));
}

export function conversationOf(pull: RawPull): Pick<Snapshot, "comments" | "reviews" | "threads"> {
  const reviews = pull.reviews.nodes.map((raw): Review => ({
    ...postOf("review", raw),
    createdAt: Date.parse(raw.submittedAt ?? raw.createdAt),
    state: raw.state,
    commit: raw.commit?.oid,
  }));
  const threads = pull.reviewThreads.nodes.flatMap((raw): Thread[] => {
    const [first, ...replies] = raw.comments.nodes.map((comment) => postOf("thread", comment));
    if (!first) return [];
    const resolvedBy = raw.isResolved ? (raw.resolvedBy?.login ?? "ghost") : undefined;
    return [
      {
        nodeId: raw.id,
        reviewId: raw.comments.nodes[0]?.pullRequestReview?.fullDatabaseId,
        path: raw.path,
        line: raw.line ?? undefined,
        outdated: raw.isOutdated,
        resolvedBy,
        comments: [first, ...replies],
      },
    ];
  });
  return {
    comments: pull.comments.nodes.map((comment) => postOf("comment", comment)),
    reviews: reviews.sort((a, b) => a.createdAt - b.createdAt),
    threads,
  };
}
