import type { Change } from "../core/change.js";
import { digest } from "../core/digest.js";
import { readChange } from "../github/change.js";
import { githubReader } from "../github/reader.js";
import type { Glance } from "../github/snapshot.js";
import type { ToolReport } from "../oracles/reports.js";
import { examine, limitPassed, noChange, type Examination } from "./examine.js";
import type { PullWorld } from "./world.js";

/** One run's diffs. However often it looks at a head, that head is fetched once and scanned once. */
export interface Diffs {
  change(pull: Glance): Promise<Change>;
  examination(pull: Glance, reports: ToolReport[]): Promise<Examination>;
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

export function diffsOf({ github, env, beforeScan, limitScans = (scan) => scan() }: PullWorld): Diffs {
  const changes = memo<Change>();
  const examinations = memo<Examination>();
  const keyOf = ({ head, size, intent }: Glance) => [head, size, intent.baseBranch];

  const change = (pull: Glance) =>
    changes(keyOf(pull), async () => {
      if (limitPassed(pull.size)) return noChange;
      const [read] = await Promise.all([readChange(github, pull), beforeScan?.()]);
      return read;
    });

  async function examination(pull: Glance, reports: ToolReport[]): Promise<Examination> {
    const { head, intent, policy } = pull;
    const examined = await examinations([...keyOf(pull), [...policy], reports], async () => {
      const source = { head, intent, policy, change: await change(pull), reader: githubReader(github, head) };
      return limitScans(() => examine({ ...source, overLimit: limitPassed(pull.size) }, reports, env));
    });
    return { ...examined, intent };
  }
  return { change, examination };
}
