import type { Config } from "../config/schema.js";
import type { Change } from "../core/change.js";
import { digest } from "../core/digest.js";
import type { Ledger } from "../core/ledger.js";
import type { BranchRules, Snapshot } from "../core/snapshot.js";
import { readChange } from "../github/change.js";
import { githubReader } from "../github/reader.js";
import { readRules } from "../github/rules.js";
import { completeSnapshot, type Glance } from "../github/snapshot.js";
import type { ToolReport } from "../oracles/reports.js";
import { examine, limitPassed, noChange, type Examination } from "./examine.js";
import { readPeople, type People } from "./people.js";
import type { PullWorld } from "./world.js";

type Pull = Pick<Glance, "number" | "base" | "head" | "size" | "intent" | "policy">;

/** What one run reads beyond a glance. However often it looks, a diff and a branch's rules are fetched once. */
export interface Reads {
  snapshot(pull: Glance, config: Config, ledger: Ledger): Promise<{ snapshot: Snapshot } & Omit<People, "known">>;
  change(pull: Pull): Promise<Change>;
  examination(pull: Pull, reports: ToolReport[]): Promise<Examination>;
}

function memo<T>(): (key: unknown[], make: () => Promise<T>) => Promise<T> {
  const made = new Map<string, T>();
  return async (parts, make) => {
    const key = digest(parts);
    const value = made.get(key) ?? (await make());
    made.set(key, value);
    return value;
  };
}

export function readsOf(world: PullWorld): Reads {
  const { github, env, patience, rulesCache, beforeScan, limitScans = (scan) => scan() } = world;
  const rules = memo<BranchRules>();
  const changes = memo<Change>();
  const examinations = memo<Examination>();
  const keyOf = ({ head, size, intent }: Pull) => [head, size, intent.baseBranch];

  async function rulesOf({ intent, checks }: Glance): Promise<BranchRules> {
    const key = `${github.repo.owner}/${github.repo.repo}:${intent.baseBranch}`;
    const isMidBurst = checks.some(({ state }) => state === "running");
    const cached = isMidBurst && rulesCache?.get(key);
    if (cached) return cached;
    const fresh = await rules([key], () => readRules(github, intent.baseBranch));
    rulesCache?.set(key, fresh);
    return fresh;
  }

  async function snapshot(pull: Glance, config: Config, ledger: Ledger) {
    const [completed, { known, ...rest }] = await Promise.all([
      rulesOf(pull).then((known) => completeSnapshot(github, pull, known, patience.pause)),
      readPeople(pull, config, ledger, world),
    ]);
    return { snapshot: { ...completed, ...known }, ...rest };
  }

  const change = (pull: Pull) =>
    changes(keyOf(pull), async () => {
      if (limitPassed(pull.size)) return noChange;
      const [read] = await Promise.all([readChange(github, pull), beforeScan?.()]);
      return read;
    });

  async function examination(pull: Pull, reports: ToolReport[]): Promise<Examination> {
    const { head, intent, policy } = pull;
    const examined = await examinations([...keyOf(pull), [...policy], reports], async () => {
      const source = { head, intent, policy, change: await change(pull), reader: githubReader(github, head) };
      return limitScans(() => examine({ ...source, overLimit: limitPassed(pull.size) }, reports, env));
    });
    return { ...examined, intent };
  }
  return { snapshot, change, examination };
}
