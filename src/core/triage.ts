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
  /** Converge's own fix commits: such a brand is barred from these files only. */
  fixes: z.array(z.object({ brand: z.string(), paths: z.array(z.string()) })),
});
export type Authorship = z.infer<typeof Authorship>;

/** The commit trailer that names the brand of the model behind one of Converge's fixes. */
export const fixerTrailer = "Converge-Fixer";
