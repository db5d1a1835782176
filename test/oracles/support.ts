import { createHash } from "node:crypto";
import { readChange } from "../../src/git/change.js";
import { gitReader } from "../../src/git/reader.js";
import { runOracles } from "../../src/oracles/scan.js";
import { defaultRules } from "../../src/oracles/secrets/rules.js";
import { scrubber } from "../../src/oracles/secrets/scanners.js";
import { makeRepo } from "../support/repo.js";
import { scratchDir } from "../support/scratch.js";

/** Random-looking, and the same on every run. */
export const noise = (seed, length) =>
  createHash("sha512").update(seed).digest("base64").replace(/\W/g, "").slice(0, length);

export const token = (seed = "one") => "ghp" + "_" + noise(seed, 36);

export const noGitleaks = () => ({ PATH: "", XDG_CACHE_HOME: scratchDir("cache") });

/** By the default rules, for text that belongs to no change. */
export const scrub = scrubber(defaultRules, process.env);

/** Runs the oracles on a real branch. Each of `commits` is files, or `[files, message]`. */
export async function judge(base, commits, { policy = {}, env = noGitleaks(), reports = [] } = {}) {
  const repo = makeRepo(base);
  const start = repo.git("rev-parse", "HEAD");
  const head = commits.map((commit) => repo.commit(...[commit].flat())).at(-1);
  const change = await readChange(repo.dir, start, head);
  const real = gitReader(repo.dir, head);
  const reads = [];
  const reader = { ...real, read: (paths) => (reads.push(paths), real.read(paths)) };
  const outcome = await runOracles({ change, policy: new Map(Object.entries(policy)), reader, reports, env });
  const places = (blocking) =>
    outcome.findings.filter((finding) => finding.blocking === blocking).map(({ path, line }) => `${path}:${line}`);
  return { ...outcome, reads, blocks: places(true), advice: places(false) };
}
