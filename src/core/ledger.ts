import { z } from "zod";
import { Assessment } from "./assessment.js";
import { ConvergeError } from "./errors.js";
import { Finding } from "./finding.js";
import { Lesson } from "./lesson.js";
import { pack, unpack } from "./pack.js";
import { emptyPanelRecord, PanelRecord } from "./panel-record.js";
import { emptyRepairRecord, RepairRecord } from "./repair-record.js";
import { noUsage, tokensOf, Usage } from "./usage.js";

const version = 1;

const Signed = z.object({ by: z.string(), reason: z.string() });

export const Ledger = z.object({
  version: z.literal(version),
  /** The heads that the summary has shown, oldest first. */
  heads: z.array(
    z.object({
      sha: z.string(),
      patch: z.string(),
      base: z.string(),
      at: z.number(),
      hadCi: z.boolean(),
      /** A workflow that tests the change failed here, or on an earlier head and none has run since. */
      ciFailed: z.boolean().optional(),
    }),
  ),
  /** What holds for the newest head only. */
  current: z.object({
    mergeable: z.enum(["yes", "conflict"]).optional(),
    /** When each gate began to wait. */
    waits: z.record(z.string(), z.number()),
    /** Only some runs can produce these, so the others must not forget them. */
    sarif: z.array(Finding).optional(),
    commands: z.array(Finding).optional(),
    /** How often the commands were started. */
    commandTries: z.number().optional(),
    pushes: z
      .array(z.object({ by: z.string(), before: z.string().optional(), after: z.string().optional() }))
      .optional(),
    /** The threads that Converge has tried to resolve. */
    triedToResolve: z.array(z.string()).optional(),
  }),
  assessment: Assessment.optional(),
  /** What blocked when the whole change was last scanned. It stands while the change cannot be read whole. */
  lastScan: z.array(Finding).optional(),
  panel: PanelRecord,
  /** A round that is not done is under way, or crashed. */
  rounds: z.array(z.object({ code: z.string(), done: z.boolean(), leftOpen: z.boolean().optional() })),
  /** Rounds that a maintainer granted past `panel.maxRounds`. */
  extraRounds: z.number().optional(),
  /** A writer asked for the panel, and it has not sat since. */
  request: z.enum(["due", "forced"]).optional(),
  /** A forced panel has sat, so selectivity stays fired. */
  forced: z.boolean(),
  spend: Usage,
  /** Tokens set aside for work that has not reported back. A crash leaves them spent. */
  reserved: z.number(),
  /** The workflow run that is doing that work, where it is the Action. */
  reservedBy: z.number().optional(),
  holds: z.array(Signed),
  signOffs: z.array(Signed.extend({ patch: z.string(), base: z.string(), at: z.number() })),
  dismissals: z.array(Signed.extend({ id: z.string(), major: z.boolean() })),
  /** Findings whose thread was resolved while they were closed. That does not dismiss one that comes back. */
  tidied: z.array(z.string()),
  /** The comments whose commands were taken, and whether all were accepted. */
  handled: z.record(z.string(), z.boolean()),
  /** The last command that can bring new findings. With the head, it names a review. */
  cause: z.string(),
  /** Commands that are accepted and wait for their turn with the models. */
  errands: z.array(z.object({ key: z.string(), tries: z.number() })),
  /** How many explanations an author without write access has had. */
  guestLessons: z.number(),
  lessons: z.array(Lesson),
  repair: RepairRecord,
  audit: z.array(z.object({ at: z.number(), text: z.string() })),
});
export type Ledger = z.infer<typeof Ledger>;

export const emptyLedger: Ledger = {
  version,
  heads: [],
  current: { waits: {} },
  panel: emptyPanelRecord,
  rounds: [],
  forced: false,
  spend: noUsage,
  reserved: 0,
  holds: [],
  signOffs: [],
  dismissals: [],
  tidied: [],
  handled: {},
  cause: "push",
  errands: [],
  guestLessons: 0,
  lessons: [],
  repair: emptyRepairRecord,
  audit: [],
};

export const audited = (ledger: Ledger, at: number, text: string): Ledger => ({
  ...ledger,
  audit: [...ledger.audit, { at, text }].slice(-50),
});

export const tokensLeft = (ledger: Ledger, budget: number): number => budget - tokensOf(ledger.spend) - ledger.reserved;

/** Leaves the rest of a comment's 65,536 characters to the summary. */
export const ledgerCap = 40_000;

const withFindings = (ledger: Ledger, findings: Finding[]): Ledger => ({
  ...ledger,
  panel: { ...ledger.panel, findings },
});
const bare = (finding: Finding): Finding => ({ ...finding, detail: "", suggestion: undefined });

/** What goes when the ledger is over its cap, in order. No loss here can turn the gate green. */
const trims: ((ledger: Ledger) => Ledger)[] = [
  (ledger) => ({ ...ledger, audit: [] }),
  (ledger) => ({ ...ledger, assessment: undefined }),
  (ledger) => ({ ...ledger, lastScan: ledger.lastScan?.map(bare) }),
  (ledger) => ({ ...ledger, lessons: [], repair: emptyRepairRecord }),
  (ledger) =>
    withFindings(
      ledger,
      ledger.panel.findings.filter(({ state }) => state === "open"),
    ),
  (ledger) => withFindings(ledger, ledger.panel.findings.map(bare)),
  (ledger) => ({ ...ledger, panel: { ...ledger.panel, read: [] } }),
];

export function encodeLedger(ledger: Ledger): string {
  // Parsing puts the keys in one order, so that equal ledgers give equal text.
  let kept = Ledger.parse(ledger);
  let text = pack(kept);
  for (const trim of trims) {
    if (text.length <= ledgerCap) break;
    kept = trim(kept);
    text = pack(kept);
  }
  if (text.length > ledgerCap) {
    throw new ConvergeError("This pull request's record no longer fits in a comment. Open a new pull request.");
  }
  return text;
}

/** A damaged ledger is a lost one. A newer one is refused, since writing over it would lose its state. */
export function decodeLedger(text: string): Ledger | undefined {
  const data = unpack(text);
  if (z.object({ version: z.number().gt(version) }).safeParse(data).success) {
    throw new ConvergeError("A newer Converge wrote this pull request's summary. Upgrade this one.");
  }
  return Ledger.safeParse(data).data;
}
