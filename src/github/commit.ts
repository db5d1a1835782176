import { z } from "zod";
import type { Patch } from "../core/sandbox.js";
import { query, type GitHub } from "./client.js";
import { GraphqlFailure } from "./errors.js";
import { queryPull } from "./pull-query.js";

interface NewCommit {
  branch: string;
  /** GitHub refuses the commit unless the branch is still here. */
  head: string;
  patch: Patch;
  message: { headline: string; body: string };
}

const mutation = `mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { commit { oid } } }`;

const Created = z.object({ createCommitOnBranch: z.object({ commit: z.object({ oid: z.string() }) }) });

export const currentHead = async (github: GitHub, number: number): Promise<string> =>
  (await queryPull(github, number, "headRefOid")).headRefOid;

/** Gives the new commit's sha, or undefined where the branch has moved. */
export async function createCommit(github: GitHub, commit: NewCommit): Promise<string | undefined> {
  const { repo } = github;
  const additions = [...commit.patch].map(([path, text]) => ({ path, contents: Buffer.from(text).toString("base64") }));
  const input = {
    branch: { repositoryNameWithOwner: `${repo.owner}/${repo.repo}`, branchName: commit.branch },
    expectedHeadOid: commit.head,
    message: commit.message,
    fileChanges: { additions },
  };
  try {
    const created = await query(github, mutation, { input }, Created);
    return created.createCommitOnBranch.commit.oid;
  } catch (error) {
    if (error instanceof GraphqlFailure && error.problem.type === "STALE_DATA") return undefined;
    throw error;
  }
}
