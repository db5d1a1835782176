import { z } from "zod";

// GitHub's answers to the queries in pull-query.ts.

const nodes = <T extends z.ZodType>(node: T) => z.object({ nodes: z.array(node) });
const counted = z.object({ totalCount: z.number() });
export const connection = <T extends z.ZodType>(node: T) =>
  nodes(node).extend({ pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }) });
export type Connection<T> = z.infer<ReturnType<typeof connection<z.ZodType<T>>>>;

const text = z.string();
const maybeText = text.nullable();
const oid = z.object({ oid: text });
const login = z.object({ login: text }).nullable();
const id = z.union([text, z.number()]).transform(Number);

export const RawActor = z.object({ __typename: text, login: text }).nullable();
export type RawActor = z.infer<typeof RawActor>;

const RawPost = z.object({
  fullDatabaseId: id,
  url: text,
  body: text,
  createdAt: text,
  lastEditedAt: maybeText,
  viewerDidAuthor: z.boolean(),
  authorAssociation: text,
  author: RawActor,
  editor: RawActor,
  reactionGroups: z.array(z.object({ viewerHasReacted: z.boolean() })).nullish(),
});
export type RawPost = z.infer<typeof RawPost>;

const RawThread = z.object({
  id: text,
  path: text,
  line: z.number().nullable(),
  isOutdated: z.boolean(),
  isResolved: z.boolean(),
  resolvedBy: login,
  comments: counted.extend({
    nodes: z.array(RawPost.extend({ pullRequestReview: z.object({ fullDatabaseId: id }).nullable() })),
  }),
});

const RawProgress = z.object({ status: text, conclusion: maybeText });
export type RawProgress = z.infer<typeof RawProgress>;

const RawSource = z.object({
  app: z.object({ databaseId: z.number(), slug: text }).nullable(),
  workflowRun: z
    .object({ databaseId: z.number(), event: text, workflow: z.object({ id: text, name: text }) })
    .nullable(),
});
export type RawSource = z.infer<typeof RawSource>;

const line = z.object({ line: z.number() });
const RawCheckRun = RawProgress.extend({
  __typename: z.literal("CheckRun"),
  databaseId: z.number(),
  name: text,
  title: maybeText,
  startedAt: maybeText,
  isRequired: z.boolean(),
  checkSuite: RawSource,
  annotations: counted
    .extend({
      nodes: z.array(
        z.object({
          path: text,
          annotationLevel: maybeText,
          message: text,
          location: z.object({ start: line, end: line }),
        }),
      ),
    })
    .nullable(),
});
export type RawCheckRun = z.infer<typeof RawCheckRun>;

export const RawStatus = z.object({
  context: text,
  state: text,
  description: maybeText,
  targetUrl: maybeText,
  createdAt: text,
});
export type RawStatus = z.infer<typeof RawStatus>;

/** A commit with the gate's status on it. */
export const RawGated = oid.extend({ status: z.object({ context: RawStatus.nullable() }).nullable() });
export type RawGated = z.infer<typeof RawGated>;

const RawStatusContext = RawStatus.extend({
  __typename: z.literal("StatusContext"),
  isRequired: z.boolean(),
  creator: RawActor,
});

export const RawCommit = oid.extend({
  message: text,
  committedDate: text,
  statusCheckRollup: z
    .object({ contexts: connection(z.discriminatedUnion("__typename", [RawCheckRun, RawStatusContext])) })
    .nullable(),
  checkSuites: connection(z.object({ ...RawProgress.shape, ...RawSource.shape, createdAt: text })).nullable(),
  associatedPullRequests: nodes(z.object({ state: text, headRefOid: text, url: text })).nullable(),
});
export type RawCommit = z.infer<typeof RawCommit>;

const RawBaseCheck = z.object({
  context: text.optional(),
  checkSuite: z.object({ app: z.object({ slug: text }).nullable() }).optional(),
});

export const RawPull = z.object({
  id: text,
  url: text,
  title: text,
  body: text,
  state: z.enum(["OPEN", "CLOSED", "MERGED"]),
  createdAt: text,
  isDraft: z.boolean(),
  isCrossRepository: z.boolean(),
  changedFiles: z.number(),
  additions: z.number(),
  deletions: z.number(),
  mergeable: z.enum(["MERGEABLE", "CONFLICTING", "UNKNOWN"]),
  mergeStateStatus: text,
  reviewDecision: maybeText,
  author: RawActor,
  authorAssociation: text,
  headRepository: z.object({ nameWithOwner: text }).nullable(),
  headRefName: text,
  headRefOid: text,
  baseRefName: text,
  baseRefOid: text,
  baseRef: z
    .object({
      refUpdateRule: z.object({ requiresConversationResolution: z.boolean() }).nullable(),
      target: oid.extend({ statusCheckRollup: z.object({ contexts: nodes(RawBaseCheck) }).nullable() }),
    })
    .nullable(),
  autoMergeRequest: z.object({}).nullable(),
  mergeQueueEntry: z.object({ headCommit: RawGated.nullable() }).nullable(),
  labels: nodes(z.object({ name: text })).nullable(),
  retargets: nodes(z.object({ createdAt: text })),
  forcePushes: nodes(z.object({ beforeCommit: RawGated.nullable() })),
  history: nodes(
    z.object({ commit: RawGated.extend({ parents: counted, author: z.object({ user: login }).nullable() }) }),
  ),
  commits: counted.extend({ nodes: z.array(z.object({ commit: RawCommit })) }),
  comments: connection(RawPost),
  reviews: connection(
    RawPost.extend({
      state: z.enum(["APPROVED", "CHANGES_REQUESTED", "COMMENTED", "DISMISSED", "PENDING"]),
      submittedAt: maybeText,
      commit: oid.nullable(),
    }),
  ),
  reviewThreads: connection(RawThread),
});
export type RawPull = z.infer<typeof RawPull>;

/** GraphQL leaves the suffix off a bot's login, and gives a deleted account none. */
export const loginOf = (actor: RawActor): string =>
  actor?.__typename === "Bot" ? `${actor.login}[bot]` : (actor?.login ?? "ghost");
