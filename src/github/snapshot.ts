import { setTimeout as sleep } from "node:timers/promises";
import { configPath, configPaths, configText, policyPaths, type Policy } from "../core/policy.js";
import { statusContext, type BranchRules, type Snapshot } from "../core/snapshot.js";
import { gateStatus, readChecks, statusesOf } from "./checks.js";
import type { GitHub } from "./client.js";
import { conversationOf, loginOf } from "./conversation.js";
import { Stale } from "./errors.js";
import { queryPull, queryWholePull } from "./pull-query.js";
import type { RawAnswer, RawCommit, RawFiles, RawMergeability, RawPull } from "./raw.js";

/** What one query tells. The rest takes further requests, which `completeSnapshot` and its caller make. */
export type Glance = Omit<Snapshot, "rules" | "permissions">;

export async function readGlance(github: GitHub, number: number): Promise<Glance> {
  const { answer, commit } = await queryWholePull(github, number);
  const pull = answer.repository.pullRequest;
  const status = gateStatus(statusesOf(commit));
  const queued = pull.mergeQueueEntry?.headCommit;
  const retarget = pull.timelineItems.nodes[0];
  return {
    number,
    nodeId: pull.id,
    url: pull.url,
    intent: {
      title: pull.title,
      body: pull.body,
      author: loginOf(pull.author),
      branch: pull.headRefName,
      baseBranch: pull.baseRefName,
    },
    head: pull.headRefOid,
    base: pull.baseRef?.target.oid ?? pull.baseRefOid,
    open: pull.state === "OPEN",
    draft: pull.isDraft,
    fork: pull.isCrossRepository,
    size: { files: pull.changedFiles, commits: pull.commits.totalCount, lines: pull.additions + pull.deletions },
    labels: pull.labels?.nodes.map((label) => label.name) ?? [],
    autoMerge: Boolean(pull.autoMergeRequest),
    retargetedAt: retarget && Date.parse(retarget.createdAt),
    ...mergeabilityOf(pull),
    approvals: approvalsBy[pull.reviewDecision ?? ""],
    checks: await readChecks(github, commit),
    ciSigns: ciSignsOf(answer),
    ...conversationOf(pull),
    policy: policyOf(answer),
    status,
    queued: queued ? { sha: queued.oid, status: gateStatus(queued.status?.contexts ?? []) } : undefined,
    siblings: siblingsOf(pull, commit, status?.url).filter((other) => other !== number),
  };
}

const approvalsBy: Record<string, Snapshot["approvals"]> = { APPROVED: "given", REVIEW_REQUIRED: "missing" };

const mergeabilityOf = ({ mergeable, mergeStateStatus }: RawMergeability): Pick<Snapshot, "mergeable" | "behind"> => ({
  mergeable: ({ MERGEABLE: "yes", CONFLICTING: "conflict", UNKNOWN: "unknown" } as const)[mergeable],
  behind: mergeStateStatus === "BEHIND",
});

function policyOf({ repository, shared }: RawAnswer): Policy {
  const read = (files: RawFiles | null, paths: string[]) =>
    new Map(
      paths.flatMap((path, index) => {
        const blob = files?.[`f${index}`];
        return blob ? [[path, blob.text ?? "\0"] as const] : [];
      }),
    );
  const policy = read(repository, policyPaths);
  const inherited = configText(read(shared, configPaths));
  return configText(policy) === undefined && inherited !== undefined ? policy.set(configPath, inherited) : policy;
}

function ciSignsOf({ repository }: RawAnswer): Snapshot["ciSigns"] {
  const onBase = repository.pullRequest.baseRef?.target.statusCheckRollup?.contexts.nodes ?? [];
  const ours = ["github-actions", statusContext];
  return {
    workflows: repository.workflows?.entries?.some(({ name }) => !/^converge/i.test(name)) ?? false,
    otherApps: onBase.some((check) => !ours.includes(check.context ?? check.checkSuite?.app?.slug ?? "")),
  };
}

/** GitHub's own list can miss a fork's pull request, but the status's link names all that its last writer knew of. */
function siblingsOf(pull: RawPull, commit: RawCommit, statusUrl = ""): number[] {
  const listed = (commit.associatedPullRequests?.nodes ?? [])
    .filter((other) => other.state === "OPEN" && other.headRefOid === pull.headRefOid)
    .map((other) => other.url);
  const prefix = pull.url.replace(/\d+$/, "");
  const numbers = [...listed, statusUrl].flatMap(
    (url) => (url.startsWith(prefix) && url.slice(prefix.length).match(/\d+/g)) || [],
  );
  return [...new Set(numbers.map(Number))];
}

/** Settles what GitHub had not computed yet, and what its BLOCKED state can hide. */
export async function completeSnapshot(
  github: GitHub,
  glance: Glance,
  rules: BranchRules,
  pause: number,
): Promise<Omit<Snapshot, "permissions">> {
  const snapshot = { ...glance, rules };
  for (let polls = 1; snapshot.mergeable === "unknown" && snapshot.open && polls <= 2; polls++) {
    await sleep(pause * polls);
    const pull = await queryPull(github, glance.number, "headRefOid mergeable mergeStateStatus");
    if (pull.headRefOid !== glance.head) throw new Stale("the head moved");
    Object.assign(snapshot, mergeabilityOf(pull));
  }
  if (rules.upToDate && !snapshot.behind) {
    // Only the first page carries the files.
    const paging = { basehead: `${glance.base}...${glance.head}`, per_page: 1, page: 2 };
    const { data } = await github.client.request("GET /repos/{owner}/{repo}/compare/{basehead}", {
      ...github.repo,
      ...paging,
    });
    snapshot.behind = data.behind_by > 0;
  }
  return snapshot;
}
