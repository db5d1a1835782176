import { z } from "zod";
import { Finding } from "./finding.js";
import { Coverage } from "./panel-record.js";
import { Authorship, Triage } from "./triage.js";

/** All that the gate needs from the diff. The ledger keeps it, so that most runs fetch and scan nothing. */
export const DiffSummary = z.object({
  /** Names what it was computed from. */
  key: z.string(),
  /** Names the whole patch; a sign-off holds while it stays the same. */
  patchHash: z.string(),
  /** Names the reviewable part of it, where there is one; the panel runs again when it changes. */
  reviewableHash: z.string().optional(),
  /** Set when the change was too large to read. */
  overLimit: z.string().optional(),
  /** Nothing but docs and images changed. */
  docsOnly: z.boolean().optional(),
  triage: Triage,
  authorship: Authorship,
  humanDomain: z.array(z.object({ path: z.string(), why: z.string() })),
  findings: z.array(Finding),
  /** How many blocking findings there are besides those. */
  moreBlocking: z.number().optional(),
  unscanned: z.array(z.string()),
  scanner: z.string(),
  coverage: Coverage,
  /** The findings whose lines can take an inline comment. */
  anchored: z.array(z.string()),
});
export type DiffSummary = z.infer<typeof DiffSummary>;
