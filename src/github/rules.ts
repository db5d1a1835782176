import { messageOf } from "../core/errors.js";
import type { BranchRules } from "../core/snapshot.js";
import { allPages, type GitHub } from "./client.js";
import { statusOf } from "./errors.js";

/** Rulesets and classic protection together, as far as they show without admin rights. */
export async function readRules({ client, repo }: GitHub, branch: string): Promise<BranchRules> {
  const [rules, classic] = await Promise.all([
    allPages(
      async (paging) =>
        (await client.request("GET /repos/{owner}/{repo}/rules/branches/{branch}", { ...repo, branch, ...paging }))
          .data,
    ).catch(noRules),
    client.request("GET /repos/{owner}/{repo}/branches/{branch}", { ...repo, branch }).then(
      ({ data }) => data.protection?.required_status_checks,
      (error: unknown) => void noRules(error),
    ),
  ]);
  const checkRules = rules.flatMap((rule) => (rule.type === "required_status_checks" && rule.parameters) || []);
  const reviewRules = rules.flatMap((rule) => (rule.type === "pull_request" && rule.parameters) || []);
  const classicChecks = classic?.checks?.length
    ? classic.checks
    : classic?.contexts.map((context) => ({ context, app_id: null }));
  return {
    checks: [
      ...checkRules
        .flatMap((rule) => rule.required_status_checks)
        .map((check) => pinned(check.context, check.integration_id)),
      ...(classicChecks ?? []).map((check) => pinned(check.context, check.app_id)),
    ],
    upToDate: checkRules.some((rule) => rule.strict_required_status_checks_policy),
    approvals: Math.max(0, ...reviewRules.map((rule) => rule.required_approving_review_count)),
  };
}

/** An app id of -1 means any app. */
const pinned = (name: string, appId?: number | null) => ({ name, appId: appId && appId > 0 ? appId : undefined });

/** A free plan's private repository, and an older Enterprise Server, can have no rules. Any other refusal hides them. */
function noRules(error: unknown): [] {
  if (statusOf(error) === 404 || (statusOf(error) === 403 && /upgrade to github/i.test(messageOf(error)))) return [];
  throw error;
}
