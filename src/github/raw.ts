// GitHub's answer to the query in pull-query.ts.

export interface Connection<T> {
  pageInfo: { hasNextPage: boolean; endCursor: string };
  nodes: T[];
}

export type RawActor = { __typename: string; login: string } | null;

export interface RawPost {
  fullDatabaseId: string | null;
  databaseId: number | null;
  url: string;
  body: string;
  createdAt: string;
  lastEditedAt: string | null;
  viewerDidAuthor: boolean;
  author: RawActor;
  editor: RawActor;
  reactionGroups?: { viewerHasReacted: boolean }[] | null;
}

export interface RawThread {
  path: string;
  line: number | null;
  isOutdated: boolean;
  isResolved: boolean;
  resolvedBy: { login: string } | null;
  comments: { totalCount: number; nodes: RawPost[] };
}

export interface RawProgress {
  status: string;
  conclusion: string | null;
}

export interface RawSource {
  app: { databaseId: number } | null;
  workflowRun: { databaseId: number; event: string; workflow: { id: string; name: string } } | null;
}

export interface RawCheckRun extends RawProgress {
  __typename: "CheckRun";
  databaseId: number;
  name: string;
  startedAt: string | null;
  isRequired: boolean;
  checkSuite: RawSource;
  annotations: {
    totalCount: number;
    nodes: {
      path: string;
      annotationLevel: string | null;
      message: string;
      location: { start: { line: number }; end: { line: number } };
    }[];
  } | null;
}

export interface RawStatus {
  context: string;
  state: string;
  description: string | null;
  targetUrl: string | null;
}

export interface RawCommit {
  oid: string;
  statusCheckRollup: {
    contexts: Connection<
      RawCheckRun | (RawStatus & { __typename: "StatusContext"; createdAt: string; isRequired: boolean })
    >;
  } | null;
  checkSuites: Connection<RawProgress & RawSource & { createdAt: string }> | null;
  associatedPullRequests: { nodes: { state: string; headRefOid: string; url: string }[] } | null;
}

export interface RawMergeability {
  mergeable: "MERGEABLE" | "CONFLICTING" | "UNKNOWN";
  mergeStateStatus: string;
}

export interface RawPull extends RawMergeability {
  id: string;
  url: string;
  title: string;
  body: string;
  state: string;
  isDraft: boolean;
  isCrossRepository: boolean;
  changedFiles: number;
  additions: number;
  deletions: number;
  reviewDecision: string | null;
  author: RawActor;
  headRefName: string;
  headRefOid: string;
  baseRefName: string;
  baseRefOid: string;
  baseRef: {
    target: {
      oid: string;
      statusCheckRollup: {
        contexts: { nodes: { context?: string; checkSuite?: { app: { slug: string } | null } }[] };
      } | null;
    };
  } | null;
  autoMergeRequest: object | null;
  mergeQueueEntry: { headCommit: { oid: string; status: { contexts: RawStatus[] } | null } | null } | null;
  labels: { nodes: { name: string }[] } | null;
  timelineItems: { nodes: { createdAt: string }[] };
  commits: { totalCount: number; nodes: { commit: RawCommit }[] };
  comments: Connection<RawPost>;
  reviews: Connection<RawPost & { state: string; submittedAt: string | null; commit: { oid: string } | null }>;
  reviewThreads: Connection<RawThread>;
}

/** `f0`, `f1` and so on are the files asked for, in order. A binary one has no text. */
export type RawFiles = Record<`f${number}`, { text: string | null } | null>;

export interface RawAnswer {
  shared: RawFiles | null;
  repository: RawFiles & { workflows: { entries?: { name: string }[] } | null; pullRequest: RawPull };
}
