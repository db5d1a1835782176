import pLimit from "p-limit";
import { isBot, type Permission } from "../core/snapshot.js";
import type { GitHub } from "./client.js";
import { statusOf } from "./errors.js";

/** One request a person, so ask only about those who matter. */
export async function readPermissions(github: GitHub, logins: string[]): Promise<Map<string, Permission>> {
  const people = [...new Set(logins)].filter((login) => !isBot(login));
  return new Map(await pLimit(8).map(people, async (login) => [login, await readPermission(github, login)] as const));
}

async function readPermission({ client, repo }: GitHub, username: string): Promise<Permission> {
  try {
    const { data } = await client.request("GET /repos/{owner}/{repo}/collaborators/{username}/permission", {
      ...repo,
      username,
    });
    return data.permission === "admin" || data.permission === "write" ? data.permission : "none";
  } catch (error) {
    if (statusOf(error) === 404) return "none";
    throw error;
  }
}
