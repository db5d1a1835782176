import { z } from "zod";

/** What repair carries from one command to the next. */
export const RepairRecord = z.object({
  /** Debated plans that wait for the next `fix`. */
  plans: z.array(z.object({ findingId: z.string(), plan: z.string() })),
  /** The fixes made while a plan waits, so that going on does not pay for them again. `change` names their patch. */
  finished: z
    .object({
      change: z.string(),
      fixes: z.array(
        z.object({
          findingId: z.string(),
          summary: z.string(),
          brands: z.array(z.string()),
          approvedBy: z.array(z.string()).optional(),
          diffs: z.array(z.object({ path: z.string(), diff: z.string() })),
        }),
      ),
    })
    .optional(),
});
export type RepairRecord = z.infer<typeof RepairRecord>;

export const emptyRepairRecord: RepairRecord = { plans: [] };
