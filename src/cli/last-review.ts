import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { proofPathsOf } from "../core/finding.js";
import type { Repository } from "../git/branch.js";
import { StoredLedger } from "../ledger/format.js";
import { pack, unpack } from "../ledger/marks.js";

/** What the last `review` or `fix` found, which `fix` and `explain` take their ids from. It lives in the git directory. */
const LastReview = z.object({
  refs: z.object({ base: z.string().optional(), head: z.string().optional() }),
  branch: z.string(),
  ledger: StoredLedger,
  /** The tests that have proved findings. They outlast the review, as a fix adds them to the branch. */
  proofPaths: z.array(z.string()).optional(),
});
export type LastReview = z.infer<typeof LastReview>;

const mostProofPaths = 100;

const fileOf = ({ gitDir }: Repository) => join(gitDir, "converge", "last-review");

export async function loadLastReview(repository: Repository): Promise<LastReview | undefined> {
  const text = await readFile(fileOf(repository), "utf8").catch(() => "");
  return LastReview.safeParse(unpack(text)).data;
}

/** A repository that cannot be written to can still be reviewed. */
export async function saveLastReview(repository: Repository, review: LastReview): Promise<void> {
  const file = fileOf(repository);
  const earlier = (await loadLastReview(repository))?.proofPaths ?? [];
  const proofPaths = [...new Set([...proofPathsOf(review.ledger.panel.findings), ...earlier])].slice(0, mostProofPaths);
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFile(file, pack({ ...review, proofPaths })))
    .catch(() => undefined);
}
