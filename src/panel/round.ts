import { rank, type Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import { isUnsettled } from "../gate/autonomy.js";
import { clip } from "../text/words.js";
import { adjudicate } from "./adjudicate.js";
import { runBoard } from "./board.js";
import { carryOver } from "./carry-over.js";
import { runCascade } from "./cascade.js";
import type { RoundContext, RoundInput, RoundTools } from "./context.js";
import { recheckAll } from "./recheck.js";
import { tally } from "./tally.js";
import { filesToReview, markRead, runCritics, trioOf } from "./trio.js";
import { mergeFindings, withUnverified } from "./verify.js";

const mostFindings = 30;
const mostNotes = 12;

/** One round of model review. A failure of a model or of the reader becomes a note, and is never thrown. */
export async function runRound(input: RoundInput, tools: RoundTools): Promise<PanelRecord> {
  const { seating } = tools;
  if (seating.kind === "none") return { ...input.previous, seats: [], notes: [seating.why] };
  const round: RoundContext = { ...input, ...tools, seating, notes: new Set(seating.notes) };

  // 1. Keep what earlier rounds learned about the files that have not changed since.
  const start = carryOver(input.previous, input.change, input.files);

  // 2. The trio of critics reads the other files, while the earlier findings are checked against the new code.
  const unread = filesToReview(round, input.reread ? [] : start.read);
  round.progress("The critics are reading");
  const [{ raised, readings }, rechecked] = await Promise.all([
    runCritics(round, trioOf(round), unread),
    recheckAll(round, start),
  ]);

  // 3. Merge the critics' duplicates. Verify then tries to refute each finding, and the contested ones are debated.
  const pending = tally(raised, rechecked.findings, input.dismissed, { isNewRound: true });
  const verified = await adjudicate(round, withUnverified(round, pending, rechecked.findings));
  let record = markRead(round, { ...rechecked, findings: mergeFindings(rechecked.findings, verified) }, readings);

  // 4. If unread files or undecided findings are all that stops the change, the cascade asks further critics.
  record = await runCascade(round, record, readings);

  // 5. If a high-impact change would now pass, the board reviews it once more.
  record = await runBoard(round, record);
  return fitToLedger(round, record);
}

/** Caps the findings and notes. A file whose high finding was left out counts as unread, so that it cannot pass. */
function fitToLedger({ files, notes, seating }: RoundContext, record: PanelRecord): PanelRecord {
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
