import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

const Label = z.object({
  note: z.string(),
  path: z.string(),
  from_line: z.number(),
  to_line: z.number(),
  category: z.string(),
});
export type Label = z.infer<typeof Label>;

const Samples = z.array(
  z.object({ githubPrUrl: z.string(), source_commit: z.string(), target_commit: z.string(), comments: z.array(Label) }),
);

export interface Pull {
  /** owner/repo#n */
  name: string;
  repository: string;
  base: string;
  head: string;
  /** The comments that AACR-Bench's experts accepted, and those that they rejected. */
  right: Label[];
  wrong: Label[];
}

/** Defects, security and performance. The critics are told to leave the fourth category, readability, alone. */
export const isDefect = (label: Label): boolean => !label.category.startsWith("Maintainability");

export function readPulls(dir: string): Pull[] {
  const read = (name: string) => Samples.parse(JSON.parse(readFileSync(join(dir, "dataset", name), "utf8")));
  const negatives = read("negative_samples.json");
  return read("positive_samples.json").map(({ githubPrUrl, source_commit, target_commit, comments }) => {
    const [owner, repo, , number] = new URL(githubPrUrl).pathname.split("/").slice(1);
    const rejected = negatives.find(
      (other) => other.githubPrUrl === githubPrUrl && other.target_commit === target_commit,
    );
    return {
      name: `${owner}/${repo}#${number}`,
      repository: `${owner}/${repo}`,
      base: source_commit,
      head: target_commit,
      right: comments,
      wrong: rejected?.comments ?? [],
    };
  });
}
