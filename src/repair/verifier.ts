import { z } from "zod";
import type { Patch } from "../core/sandbox.js";
import { consult, need, needRule } from "../models/consult.js";
import { dataRule } from "../models/prompt.js";
import { diffOf, dossierOf } from "./fix-context.js";
import type { Candidate, Job, Trial } from "./job.js";
import { filesOf, withPatch } from "./patch.js";
import { criticsOf } from "./pick-models.js";

const verifierRules = `Another model wrote a patch for a defect in a pull request. No test can tell whether it works, \
so you decide, and what you accept is offered to the author as verified. ${dataRule}

Trace the stated failure through the patched code, step by step. Then look for what the patch breaks: other callers, \
other inputs, the change's own intent. Trust the code, not its comments.
reason: the fact in the code that decides it, in one or two sentences.
verdict: "cures" only if the failure can no longer happen and nothing else breaks. "fails" if it remains or is only \
hidden, or if the patch does harm or unrelated work. "unsure" if the code cannot settle it.
${needRule}`;

const Verdict = z.object({ reason: z.string(), verdict: z.enum(["cures", "fails", "unsure"]), need });

/** The word of a brand that had no part in the patch. */
export async function askVerifier(
  job: Job,
  candidate: Pick<Candidate, "before" | "patch" | "brands">,
): Promise<Pick<Trial, "score" | "reason" | "verifiedBy">> {
  const [critic] = criticsOf(job.critics, candidate.brands);
  if (!critic) return { score: 0, reason: "no other brand is at hand to verify it" };
  const opinion = await consult({ ...job, reader: withPatch(job.reader, candidate.patch) }, critic, {
    name: "verify_fix",
    system: verifierRules,
    context: await dossierOf(job),
    task: `The patch:\n${diffOf(filesOf(candidate))}`,
    schema: Verdict,
  });
  if (!opinion.ok) return { score: 0, reason: `it is unverified: ${opinion.problem}` };
  const { verdict, reason } = opinion.value;
  if (verdict !== "cures") return { score: 0, reason: `${critic.name} did not accept it: ${reason}` };
  return { score: 1, reason, verifiedBy: [`${critic.name}, another brand, by reading it (no oracle can tell)`] };
}

/** Where no oracle can tell whether the fixes kept so far have cured this target too: who says that they have. */
export async function curedByEarlierFix(job: Job): Promise<string | undefined> {
  const before: Patch = await job.head.read([...job.kept.keys()]);
  const { verifiedBy } = await askVerifier(job, { before, patch: job.kept, brands: job.keptBrands });
  return verifiedBy && `An earlier fix cured it. Verified by ${verifiedBy.join("; ")}.`;
}
