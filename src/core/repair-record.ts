import { z } from "zod";

/** What repair carries from one command to the next. */
export const RepairRecord = z.object({
  /** Debated plans that wait for the next `fix`. */
  plans: z.array(z.object({ findingId: z.string(), plan: z.string() })),
});
export type RepairRecord = z.infer<typeof RepairRecord>;

export const emptyRepairRecord: RepairRecord = { plans: [] };
