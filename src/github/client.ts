import type { Octokit } from "@octokit/rest";
import { GraphqlFailure, type GraphqlProblem } from "./errors.js";

/** What Probot's, the Action's and the CLI's clients have in common. */
export type Client = Pick<Octokit, "request" | "graphql" | "hook">;

export interface GitHub {
  client: Client;
  repo: { owner: string; repo: string };
}

export function githubOf(client: Client, owner: string, repo: string): GitHub {
  client.hook.before("request", (options) => {
    options.request = { signal: AbortSignal.timeout(60_000), ...options.request };
  });
  return { client, repo: { owner, repo } };
}

/** An owner need have no `.github` repository, and a token need not see a private App or the merge queue. */
const isHarmless = ({ path = [], type }: GraphqlProblem) =>
  (type === "NOT_FOUND" || type === "FORBIDDEN") &&
  ["shared", "app", "mergeQueueEntry"].some((field) => path.includes(field));

/** `$owner` and `$repo` are supplied. Partial data is a failure, unless all that is missing is harmless. */
export async function query<T>(
  { client, repo }: GitHub,
  text: string,
  variables: Record<string, unknown> = {},
): Promise<T> {
  try {
    return await client.graphql<T>(text, { ...repo, ...variables });
  } catch (error) {
    const { errors, data, headers } = error as {
      errors?: GraphqlProblem[];
      data?: T;
      headers?: Record<string, string>;
    };
    if (!Array.isArray(errors) || !headers) throw error;
    const [problem] = errors.filter((each) => !isHarmless(each));
    if (!problem && data) return data;
    throw new GraphqlFailure(problem ?? { message: "GitHub sent no data." }, headers);
  }
}

/** Every page of a REST list, for lists whose length GitHub caps. */
export async function allPages<T>(page: (paging: { page: number; per_page: number }) => Promise<T[]>): Promise<T[]> {
  const items: T[] = [];
  for (let number = 1; items.length === (number - 1) * 100; number++) {
    items.push(...(await page({ page: number, per_page: 100 })));
  }
  return items;
}
