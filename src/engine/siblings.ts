import type { Ledger } from "../core/ledger.js";
import type { Report } from "../core/report.js";
import type { Snapshot } from "../core/snapshot.js";
import { judge } from "../gate/judge.js";
import { readGlance } from "../github/snapshot.js";
import type { Reads } from "./reads.js";
import { lookAtOther } from "./look.js";
import type { PullWorld } from "./world.js";

export interface Rival {
  snapshot: Snapshot;
  ledger: Ledger;
  report: Report;
}

/** The other open pull requests on this head, judged as they stand. A status belongs to a commit, so they share it. */
export async function rivalsOf({ siblings, head }: Snapshot, world: PullWorld, reads: Reads): Promise<Rival[]> {
  const glances = await Promise.all(siblings.map((number) => readGlance(world.github, number)));
  return Promise.all(
    glances
      .filter((glance) => glance.open && glance.head === head)
      .map(async (glance) => {
        const seen = await lookAtOther(glance, world, reads);
        return { snapshot: seen.snapshot, ledger: seen.ledger, report: judge(seen).report };
      }),
  );
}
