import { z } from "zod";
import { parseCommands } from "../core/command.js";
import { policyPaths } from "../core/policy.js";
import { statusContext } from "../core/snapshot.js";
import type { Target } from "./pull.js";

/** What an event suggests looking at. It is never more than a hint. */
export type Hint =
  | ({ kind: "pull" } & Target)
  /** A fork's check events name no pull request. */
  | { kind: "head"; head: string }
  | { kind: "sweep"; all: boolean };

const Text = z.object({ body: z.string().nullish() }).nullish();
const Linked = z.object({ number: z.number(), base: z.object({ repo: z.object({ id: z.number() }) }) });
const Checked = z
  .object({ head_sha: z.string(), name: z.string().nullish(), pull_requests: z.array(Linked.nullable()).nullish() })
  .optional();
const Paths = z.array(z.string()).default([]);

const Payload = z.object({
  action: z.string().default(""),
  repository: z.object({ id: z.number().optional(), default_branch: z.string().optional() }).optional(),
  sender: z.object({ type: z.string().optional() }).nullish(),
  pull_request: z.object({ number: z.number(), head: z.object({ sha: z.string() }).optional() }).optional(),
  issue: z.object({ number: z.number(), pull_request: z.object({}).nullish() }).optional(),
  comment: Text,
  review: Text,
  changes: z.object({ body: z.object({ from: z.string().nullish() }).optional() }).nullish(),
  check_run: Checked,
  check_suite: Checked,
  workflow_run: Checked,
  merge_group: z.object({ head_sha: z.string(), head_ref: z.string() }).optional(),
  sha: z.string().optional(),
  context: z.string().optional(),
  ref: z.string().nullish(),
  commits: z.array(z.object({ added: Paths, modified: Paths, removed: Paths })).optional(),
});
type Payload = z.infer<typeof Payload>;

const pullActions = [
  "opened",
  "reopened",
  "closed",
  "synchronize",
  "edited",
  "ready_for_review",
  "converted_to_draft",
  "enqueued",
];

const isOwn = (text: string | null | undefined) => text?.startsWith("<!-- converge:") ?? false;

/** Nothing for an event that cannot change a verdict, Converge's own among them. */
export function hintsOf(event: string, raw: unknown): Hint[] {
  const payload = Payload.parse(raw);
  const { action, pull_request: pull, issue, comment, review, merge_group: group } = payload;
  const thePull: Hint[] = pull ? [{ kind: "pull", number: pull.number, head: pull.head?.sha }] : [];

  switch (event) {
    case "pull_request":
    case "pull_request_target":
      return pullActions.includes(action) ? thePull : [];
    case "pull_request_review":
      return action === "edited" || isOwn(review?.body) ? [] : thePull;
    case "pull_request_review_comment":
      return action === "edited" || (action === "created" && isOwn(comment?.body)) ? [] : thePull;
    case "pull_request_review_thread":
      return thePull;
    case "issue_comment":
      return issue?.pull_request && mayMatter(payload) ? [{ kind: "pull", number: issue.number }] : [];
    case "check_run":
    case "check_suite":
    case "workflow_run":
      return checkHints(payload, payload[event]);
    case "status":
      return payload.sha && payload.context?.toLowerCase() !== statusContext
        ? [{ kind: "head", head: payload.sha }]
        : [];
    case "merge_group": {
      const number = Number(/\/pr-(\d+)-[0-9a-f]+$/.exec(group?.head_ref ?? "")?.[1]);
      return action === "checks_requested" && number ? [{ kind: "pull", number, queued: group?.head_sha }] : [];
    }
    case "push":
      return changesPolicy(payload) ? [{ kind: "sweep", all: true }] : [];
    case "schedule":
    case "workflow_dispatch":
    case "repository_dispatch":
      return [{ kind: "sweep", all: event !== "schedule" }];
    default:
      return [];
  }
}

/** A new command, or a person tampering with the summary. */
function mayMatter({ action, comment, changes, sender }: Payload): boolean {
  const body = comment?.body ?? "";
  if (sender?.type === "Bot") return false;
  return action === "created"
    ? !isOwn(body) && parseCommands(body).length > 0
    : isOwn(body) || isOwn(changes?.body?.from);
}

function checkHints({ repository }: Payload, checked: z.infer<typeof Checked>): Hint[] {
  if (!checked || checked.name?.toLowerCase() === "converge") return [];
  const head = checked.head_sha;
  // The list also holds pull requests from this branch to other repositories.
  const pulls = (checked.pull_requests ?? []).flatMap((pull) =>
    pull && pull.base.repo.id === repository?.id ? pull : [],
  );
  return pulls.length > 0 ? pulls.map(({ number }) => ({ kind: "pull", number, head })) : [{ kind: "head", head }];
}

function changesPolicy({ ref, repository, commits = [] }: Payload): boolean {
  const paths = commits.flatMap(({ added, modified, removed }) => [...added, ...modified, ...removed]);
  return ref === `refs/heads/${repository?.default_branch}` && paths.some((path) => policyPaths.includes(path));
}
