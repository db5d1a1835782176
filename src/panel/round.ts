import { rank, type Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import { isUnsettled, undismissed } from "../gate/autonomy.js";
import { clip } from "../text/words.js";
import { tryCases } from "./adjudicate.js";
import { board } from "./board.js";
import { cascade } from "./cascade.js";
import type { RoundInput, RoundTools, RoundContext } from "./context.js";
import { followed } from "./follow.js";
import { recheckAll } from "./recheck.js";
import { caseOf, tally } from "./tally.js";
import { discover, trioOf, unreadFiles, withReadings } from "./trio.js";
import { merged } from "./verify.js";

const mostFindings = 30;
const mostNotes = 12;

/** Verify failed on it last time, or only an advisory panel has ruled on it. */
function awaitsVerify({ seating }: RoundContext, finding: Finding): boolean {
  if (!finding.ruling) return !finding.blocking;
  return seating.kind === "independent" && isUnsettled(finding) && finding.ruling.outcome === "confirmed";
}

/** Fits the record for the ledger. A file whose high finding found no room counts as unread. */
function stored({ files, notes, seating }: RoundContext, record: PanelRecord): PanelRecord {
  const isOpen = (finding: Finding) => finding.state === "open";
  const ranked = rank(record.findings).sort((a, b) => Number(isOpen(b)) - Number(isOpen(a)));
  const findings = ranked.filter((finding, index) => index < mostFindings || finding.blocking);
  const lost = ranked.filter((finding) => !findings.includes(finding) && isOpen(finding) && isUnsettled(finding));
  const unread = new Set(files.filter((file) => lost.some(({ path }) => path === file.path)).map((file) => file.key));
  return {
    ...record,
    read: record.read.filter((key) => !unread.has(key)),
    lacking: record.lacking?.filter((key) => !unread.has(key)),
    findings,
    seats: seating.seats.map(({ model, lens }) => `${model.name} (${lens})`),
    notes: [...notes].slice(0, mostNotes).map((note) => clip(note, 300)),
  };
}

/** One round of the panel. Nothing that a model or the reader does makes it throw. */
export async function runRound(input: RoundInput, tools: RoundTools): Promise<PanelRecord> {
  const { seating } = tools;
  if (seating.kind === "none") return { ...input.previous, seats: [], notes: [seating.why] };
  const sitting: RoundContext = { ...input, ...tools, seating, notes: new Set(seating.notes) };

  const start = followed(input.previous, input.change, input.files);
  const unread = unreadFiles(sitting, input.reread ? [] : start.read);
  sitting.progress("The critics are reading");
  const [{ raised, readings }, rechecked] = await Promise.all([
    discover(sitting, trioOf(sitting), unread),
    recheckAll(sitting, start),
  ]);

  const cases = tally(raised, rechecked.findings, input.dismissed, true);
  const waiting = undismissed(rechecked.findings, input.dismissed).filter(
    (finding) => awaitsVerify(sitting, finding) && !cases.some((one) => one.finding.id === finding.id),
  );
  const findings = merged(rechecked.findings, await tryCases(sitting, [...cases, ...waiting.map(caseOf)]));
  const record = withReadings(sitting, { ...rechecked, findings }, readings);
  return stored(sitting, await board(sitting, await cascade(sitting, record, readings)));
}
