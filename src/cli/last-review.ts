import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Repository } from "../git/branch.js";
import { StoredLedger } from "../ledger/format.js";
import { pack, unpack } from "../ledger/marks.js";

/** What the last `review` or `fix` found, which `fix` and `explain` take their ids from. It lives in the git directory. */
const LastReview = z.object({
  refs: z.object({ base: z.string().optional(), head: z.string().optional() }),
  branch: z.string(),
  ledger: StoredLedger,
});
export type LastReview = z.infer<typeof LastReview>;

const fileOf = ({ gitDir }: Repository) => join(gitDir, "converge", "last-review");

export async function loadLastReview(repository: Repository): Promise<LastReview | undefined> {
  const text = await readFile(fileOf(repository), "utf8").catch(() => "");
  return LastReview.safeParse(unpack(text)).data;
}

/** A repository that cannot be written to can still be reviewed. */
export async function saveLastReview(repository: Repository, review: LastReview): Promise<void> {
  const file = fileOf(repository);
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFile(file, pack(review)))
    .catch(() => undefined);
}
