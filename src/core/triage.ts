import { z } from "zod";

export const Triage = z.object({
  /** Whether selectivity calls for the panel. */
  fired: z.boolean(),
  risk: z.number(),
  /** Every term of the risk, and why selectivity fired or did not. Untrusted text: it holds paths. */
  reasons: z.array(z.string()),
  impact: z.number(),
  importance: z.number(),
  priority: z.number(),
});
export type Triage = z.infer<typeof Triage>;

export const Authorship = z.object({
  /** The model brands that wrote the change. Empty, and not `hidden`, means human. */
  brands: z.array(z.string()),
  /** A tool that does not name its model took part. */
  hidden: z.boolean(),
});
export type Authorship = z.infer<typeof Authorship>;
