import type { Octokit } from "@octokit/core";
import { z } from "zod";
import { GraphqlFailure, isTooHeavy, Stale, type GraphqlProblem } from "./errors.js";

/** What Probot's, the Action's and the CLI's clients have in common. */
export type GitHubClient = Pick<Octokit, "request" | "graphql" | "hook">;

export interface GitHub {
  client: GitHubClient;
  repo: { owner: string; repo: string };
}

export function githubOf(client: GitHubClient, owner: string, repo: string): GitHub {
  client.hook.before("request", (options) => {
    options.request = { signal: AbortSignal.timeout(60_000), ...options.request };
  });
  return { client, repo: { owner, repo } };
}

/** An answer that is cut off still has status 200, and reaches us as "". It must never be read as "none". */
export function checkShape<T>(schema: z.ZodType<T>, answer: unknown): T {
  const { success, data, error } = schema.safeParse(answer);
  if (success) return data;
  const place = z.core.toDotPath(error.issues[0]?.path ?? []);
  throw new Stale(`its answer was cut off or of the wrong shape${place && ` at ${place}`}`);
}

/** A REST read. `{owner}` and `{repo}` are supplied. */
export async function get<T>(
  { client, repo }: GitHub,
  route: `GET /${string}`,
  parameters: Record<string, unknown>,
  schema: z.ZodType<T>,
): Promise<T> {
  return checkShape(
    schema,
    (await client.request(route, { ...(route.includes("{repo}") && repo), ...parameters })).data,
  );
}

/** An owner need have no `.github` repository, and a token need not see a private App or fork, or the merge queue. */
const isHarmless = ({ path = [], type }: GraphqlProblem) =>
  (type === "NOT_FOUND" || type === "FORBIDDEN") &&
  ["shared", "app", "mergeQueueEntry", "refUpdateRule", "headRepository"].some((field) => path.includes(field));

/** `$owner` and `$repo` are supplied. Partial data is a failure, unless all that is missing is harmless. */
export async function query<T>(
  { client, repo }: GitHub,
  text: string,
  variables: Record<string, unknown> = {},
  schema: z.ZodType<T> = z.custom<T>((data) => typeof data === "object" && data !== null),
): Promise<T> {
  try {
    return checkShape(schema, await client.graphql(text, { ...repo, ...variables }));
  } catch (error) {
    // Octokit trips over a body of `null`.
    if (error instanceof TypeError) return checkShape(schema, undefined);
    const { errors, data, headers } = error as {
      errors?: GraphqlProblem[];
      data?: T;
      headers?: Record<string, string>;
    };
    if (!Array.isArray(errors) || !headers) throw error;
    const [problem] = errors.filter((each) => !isHarmless(each));
    if (!problem && data) return checkShape(schema, data);
    throw new GraphqlFailure(problem ?? { message: "GitHub sent no data." }, headers);
  }
}

/** GitHub gives up on a query that is too heavy, so `read` is tried again with smaller pages. */
export async function withSmallerPages<T>(read: (size: number) => Promise<T>, size = 100): Promise<T> {
  try {
    return await read(size);
  } catch (error) {
    if (size < 10 || !isTooHeavy(error)) throw error;
    return withSmallerPages(read, size / 5);
  }
}

/** Every item of a REST list. */
export const getAll = <T>(github: GitHub, route: `GET /${string}`, parameters: object, item: z.ZodType<T>) =>
  allPages((paging) => get(github, route, { ...parameters, ...paging }, z.array(item)));

/** Every page of a REST list, for lists whose length GitHub caps. */
export async function allPages<T>(page: (paging: { page: number; per_page: number }) => Promise<T[]>): Promise<T[]> {
  const items: T[] = [];
  for (let number = 1; items.length === (number - 1) * 100; number++) {
    items.push(...checkShape(z.array(z.custom<T>()), await page({ page: number, per_page: 100 })));
  }
  return items;
}
