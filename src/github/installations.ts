import { z } from "zod";
import { allPages, get, type GitHub, type GitHubClient } from "./client.js";

const Installations = z.array(z.object({ id: z.int(), suspended_at: z.string().nullish() }));

/** The ids of those that are not suspended. `client` is the App's own. */
export async function listInstallations(client: GitHubClient): Promise<number[]> {
  const all = await allPages((paging) => get({ client }, "GET /app/installations", paging, Installations));
  return all.filter(({ suspended_at }) => !suspended_at).map(({ id }) => id);
}

const Repositories = z.object({
  repositories: z.array(
    z.object({
      name: z.string(),
      owner: z.object({ login: z.string() }),
      archived: z.boolean().optional(),
      disabled: z.boolean().optional(),
      open_issues_count: z.int().optional(),
    }),
  ),
});

export type ListedRepository = GitHub["repo"] & { mayHavePulls: boolean };

/** Those that an installation's `client` can write to. */
export async function listRepositories(client: GitHubClient): Promise<ListedRepository[]> {
  const route = "GET /installation/repositories";
  const all = await allPages(async (paging) => (await get({ client }, route, paging, Repositories)).repositories);
  // GitHub counts pull requests among the open issues.
  return all
    .filter(({ archived, disabled }) => !archived && !disabled)
    .map(({ owner, name, open_issues_count: open }) => ({ owner: owner.login, repo: name, mayHavePulls: open !== 0 }));
}
