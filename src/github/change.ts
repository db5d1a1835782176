import pLimit from "p-limit";
import type { Change, ChangedFile } from "../core/change.js";
import { parseDiff } from "../core/diff.js";
import type { Snapshot } from "../core/snapshot.js";
import { allPages, type GitHub } from "./client.js";
import { rateLimitWait, Stale } from "./errors.js";
import { filesOf, type Listed } from "./files.js";
import { queryPull } from "./pull-query.js";

type Pull = Pick<Snapshot, "number" | "base" | "head" | "size">;

interface Step {
  sha: string;
  parents: { sha: string }[];
}

/** A comparison of two shas cannot be overtaken by a push, so it comes first; it lists up to 300 files. */
export async function readChange(github: GitHub, pull: Pull): Promise<Change> {
  const [{ data }, series] = await Promise.all([
    github.client.request("GET /repos/{owner}/{repo}/compare/{basehead}", {
      ...github.repo,
      basehead: `${pull.base}...${pull.head}`,
    }),
    pull.size.commits > 1 ? readSeries(github, pull) : undefined,
  ]);
  const listed = data.files && data.files.length < 300 ? data.files : await listFiles(github, pull);
  const steps = data.commits.length > 1 ? data.commits.filter(({ parents }) => parents.length === 1) : [];
  // A commit message can imitate the start of another commit, and so hide its own diff.
  const known = series?.size === steps.length ? series : undefined;
  return {
    files: await filesOf(github, listed, data.merge_base_commit.sha, pull.head),
    commits: data.commits.map(({ sha, commit, author }) => ({
      sha,
      message: commit.message,
      author: { name: commit.author?.name ?? "", email: commit.author?.email ?? "", login: author?.login },
    })),
    steps: await pLimit(8).map(steps, async (step) => ({
      sha: step.sha,
      files: known?.get(step.sha) ?? (await readStep(github, step)),
    })),
    gaps:
      data.total_commits > data.commits.length
        ? [`${data.total_commits - data.commits.length} commits that GitHub does not list`]
        : [],
  };
}

async function listFiles(github: GitHub, { number, head, size }: Pull): Promise<Listed[]> {
  const pages = Array.from({ length: Math.ceil(size.files / 100) }, (_, index) => index + 1);
  const listed = await pLimit(8).map(pages, async (page) => {
    const parameters = { ...github.repo, pull_number: number, page, per_page: 100 };
    return (await github.client.request("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", parameters)).data;
  });
  const now = await queryPull(github, number, "headRefOid changedFiles");
  if (now.headRefOid !== head || now.changedFiles !== listed.flat().length) throw new Stale("the head moved");
  return listed.flat();
}

/** Every commit's diff in one request. Where that fails or is in doubt, `readStep` asks for each. */
async function readSeries({ client, repo }: GitHub, { number }: Pull): Promise<Map<string, ChangedFile[]> | undefined> {
  try {
    const parameters = { ...repo, pull_number: number, mediaType: { format: "patch" } };
    const data: unknown = (await client.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", parameters)).data;
    const text = typeof data === "string" ? data : new TextDecoder().decode(data as ArrayBuffer);
    const mails = text.split(/(?<=^|\n)From (?=[0-9a-f]{40} Mon Sep 17)/).filter(Boolean);
    const series = new Map(mails.map((mail) => [mail.slice(0, 40), parseDiff(mail.replace(/\n-- \n\S+\n*$/, "\n"))]));
    return mails.length === series.size ? series : undefined;
  } catch (error) {
    if (rateLimitWait(error) !== undefined) throw error;
    return undefined;
  }
}

async function readStep(github: GitHub, { sha, parents }: Step): Promise<ChangedFile[]> {
  const route = "GET /repos/{owner}/{repo}/commits/{ref}";
  const listed = await allPages(
    async (paging) => (await github.client.request(route, { ...github.repo, ref: sha, ...paging })).data.files ?? [],
  );
  return filesOf(github, listed, parents[0]?.sha ?? sha, sha);
}
