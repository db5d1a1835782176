import { z } from "zod";
import type { Finding } from "../core/finding.js";
import { asData, claimOf, evidenceFor } from "./brief.js";
import { consult, dataRule, need, needRule } from "./consult.js";
import { closed, reopened } from "./follow.js";
import { relocate } from "./ground.js";
import { fileAt, judgesOf, type Sitting } from "./sitting.js";

const recheckRules = `A defect was found in an earlier version of this pull request, and the author has pushed \
since. Decide whether it is gone. ${dataRule}

Trace the same failure through the code as it is now. The cure may be in another file. Code that was only moved, \
reworded or commented on is not cured, and neither is a defect that still fails for some input.
reason: the fact in the code that decides it, in one sentence.
fixed: true only if the failure can no longer happen.
quote: if it can, the whole diff lines now at fault, verbatim, without the + or -; otherwise null.
${needRule}`;

const Recheck = z.object({ reason: z.string(), fixed: z.boolean(), quote: z.string().nullable(), need });

/** The finding as it stands at this head, or nothing where that could not be learned. */
export async function recheck(sitting: Sitting, finding: Finding): Promise<Finding | undefined> {
  const judges = judgesOf(sitting, finding.path);
  const model = judges.find(({ name }) => name === finding.ruling?.by) ?? judges[0];
  if (!model || (sitting.seating.kind === "advice" && (finding.blocking || finding.state === "fixed"))) {
    sitting.notes.add(
      `No independent model could re-check ${finding.id}; if it is fixed, a maintainer can dismiss it.`,
    );
    return undefined;
  }
  const opinion = await consult(sitting, model, {
    name: "recheck",
    system: recheckRules,
    context: await evidenceFor(sitting, finding),
    task: `The defect, as it was reported:\n${asData(claimOf(finding))}`,
    schema: Recheck,
  });
  if (!opinion.ok) {
    sitting.notes.add(`Re-check: ${opinion.problem}`);
    return undefined;
  }
  const { fixed, quote } = opinion.value;
  if (fixed) return closed(finding);
  const file = fileAt(sitting, finding.path);
  const moved = file && quote ? relocate(finding, file, quote) : finding;
  return moved.state === "fixed" ? reopened(moved) : moved;
}
