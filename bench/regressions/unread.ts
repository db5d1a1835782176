import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import pLimit from "p-limit";
import { digest } from "../../src/core/digest.js";
import type { Deps } from "../../src/engine/deps.js";
import { replayAll } from "../../src/engine/local/replay.js";
import type { Commit } from "./history.js";

const top = fileURLToPath(new URL("../..", import.meta.url));

/** Named by all the code that decides the result, so that a stored one is never stale. */
function cacheFolder(): string {
  const sources = readdirSync(join(top, "src"), { recursive: true, encoding: "utf8" })
    .filter((path) => /\.\w+$/.test(path))
    .map((path) => join("src", path))
    .sort();
  const texts = [...sources, "package-lock.json"].map((path) => readFileSync(join(top, path), "utf8"));
  return join(top, ".cache", "regressions", digest(texts, 16));
}

/** Those that pass with no call, when replayed under their parent's config. It needs no model. */
export async function greenUnread(commits: Commit[], deps: Deps): Promise<Commit[]> {
  const folder = cacheFolder();
  mkdirSync(folder, { recursive: true });
  const unread = await pLimit(4).map(commits, async (commit) => {
    const file = join(folder, commit.sha);
    if (!existsSync(file)) {
      const [replay] = await replayAll(commit.repository, [commit], commit.base, deps);
      writeFileSync(file, String(replay?.report.verdict === "pass" && replay.report.usage.modelCalls === 0));
    }
    return readFileSync(file, "utf8") === "true";
  });
  return commits.filter((_, index) => unread[index]);
}
