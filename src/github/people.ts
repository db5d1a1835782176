import pLimit from "p-limit";
import { z } from "zod";
import { isBot, type Permission, type Snapshot } from "../core/snapshot.js";
import { get, type GitHub } from "./client.js";
import { ignoreStatus, isRetryable, statusOf } from "./errors.js";

const RawPermission = z.object({ permission: z.enum(["admin", "write", "read", "none"]) });

/** One request a person, so ask only about those who matter. */
export async function readPermissions(github: GitHub, logins: string[]): Promise<Map<string, Permission>> {
  const people = [...new Set(logins)].filter((login) => !isBot(login));
  return new Map(await pLimit(8).map(people, async (login) => [login, await readPermission(github, login)] as const));
}

async function readPermission(github: GitHub, username: string): Promise<Permission> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  const answer = await get(github, route, { username }, RawPermission).catch(ignoreStatus(404));
  return !answer || answer.permission === "read" ? "none" : answer.permission;
}

export interface Push {
  by: string;
  before: string;
  after: string;
  at: number;
}

const RawPush = z.object({
  activity_type: z.string(),
  before: z.string(),
  after: z.string(),
  timestamp: z.string(),
  actor: z.object({ login: z.string() }).nullable(),
});

/** A pull request that was merged into the branch had a review of its own. */
const directPushes = ["push", "force_push", "branch_creation"];

/**
 * The last 100 changes to the head branch, and whether they reach the head. A commit's author is whatever its maker
 * typed, so only this says who pushed. A private fork and an older Enterprise Server show none.
 */
export async function readPushes(
  github: GitHub,
  { headRepository, intent, head }: Pick<Snapshot, "headRepository" | "intent" | "head">,
): Promise<{ pushes: Push[]; isComplete: boolean }> {
  const [owner, repo] = headRepository?.split("/") ?? [];
  const parameters = { owner, repo, ref: `refs/heads/${intent.branch}`, per_page: 100 };
  const all = !repo
    ? []
    : await get(github, "GET /repos/{owner}/{repo}/activity", parameters, z.array(RawPush)).catch((error: unknown) => {
        if (isRetryable(error) || ![403, 404].includes(statusOf(error) ?? 0)) throw error;
        return [];
      });
  return {
    pushes: all.flatMap(({ activity_type: type, actor, before, after, timestamp }) =>
      actor && directPushes.includes(type) ? { by: actor.login, before, after, at: Date.parse(timestamp) } : [],
    ),
    isComplete: all.length < 100 && all.some(({ after }) => after === head),
  };
}
