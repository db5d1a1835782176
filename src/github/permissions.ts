import pLimit from "p-limit";
import { z } from "zod";
import { isBot, type Permission } from "../core/snapshot.js";
import { get, type GitHub } from "./client.js";
import { statusOf } from "./errors.js";

const Answer = z.object({ permission: z.enum(["admin", "write", "read", "none"]) });

/** One request a person, so ask only about those who matter. */
export async function readPermissions(github: GitHub, logins: string[]): Promise<Map<string, Permission>> {
  const people = [...new Set(logins)].filter((login) => !isBot(login));
  return new Map(await pLimit(8).map(people, async (login) => [login, await readPermission(github, login)] as const));
}

async function readPermission(github: GitHub, username: string): Promise<Permission> {
  try {
    const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
    const { permission } = await get(github, route, { username }, Answer);
    return permission === "read" ? "none" : permission;
  } catch (error) {
    if (statusOf(error) === 404) return "none";
    throw error;
  }
}
