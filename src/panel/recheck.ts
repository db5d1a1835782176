import { z } from "zod";
import { addedLines, patchKey, removedLines, type ChangedFile } from "../core/change.js";
import type { Finding } from "../core/finding.js";
import type { PanelRecord } from "../core/panel-record.js";
import { onePerBrand } from "../models/choose.js";
import { consult, need, needRule } from "../models/consult.js";
import { asData, claimOf, dataRule } from "../models/prompt.js";
import type { Model } from "../models/types.js";
import { evidenceFor } from "./brief.js";
import { fileAt, judgesOf, type RoundContext } from "./context.js";
import { closed, codeStands, fileWith, holdsQuote, mayReturn, reopened } from "./follow.js";
import { fileNamed, locate, relocate } from "./ground.js";
import { merged } from "./verify.js";

const recheckRules = `A defect was found in an earlier version of this pull request, and the author has pushed \
since. Decide whether it is gone. ${dataRule}

Trace the same failure through the code as it is now. The cure may be in another file. Code that was only moved, \
reworded or commented on is not cured, and neither is a defect that still fails for some input.
reason: the fact in the code that decides it, in one sentence.
fixed: true only if the failure can no longer happen.
quote: if it can, the whole diff lines now at fault, verbatim, without the + or -; otherwise null.
cure: if it cannot, the path and the few whole added or removed lines of code that prevent it, verbatim, without the \
+ or -, and with a neighbouring line if the cure is a move; otherwise null.
${needRule}`;

const secondStance = "Take it that the defect is still there, and look for an input that gets past the cure.\n";

const Recheck = z.object({
  reason: z.string(),
  fixed: z.boolean(),
  quote: z.string().nullable(),
  cure: z.object({ path: z.string(), quote: z.string() }).nullable(),
  need,
});
type Recheck = z.infer<typeof Recheck>;

interface Result {
  finding: Finding;
  /** False where a missing answer leaves it for the next round. */
  isDecided: boolean;
  cure?: string[];
}

const uncommented = (line: string) => line.replace(/(^|\s)(\/\/|\/\*|<!--|#(\s|$)).*|^\s*(\*|--)(\s|$).*/, "");

/** The file of a cited cure, if the change really has it: code, some of it changed, and not just the code at fault. */
function citedFile({ files }: RoundContext, finding: Finding, { cure }: Recheck): ChangedFile | undefined {
  const file = cure && fileNamed(cure.path, files);
  const found = file && locate(file, cure.quote, finding.line);
  if (!found) return undefined;
  const lines = found.run?.map(({ text }) => text) ?? found.place.quote?.split("\n") ?? [];
  const code = lines.map(uncommented).filter((line) => /[\p{L}\d]/u.test(line));
  const changed = found.run ? addedLines(file).map(({ text }) => text) : removedLines(file);
  const isChanged = code.some((line) => holdsQuote(changed, line));
  return isChanged && code.some((line) => !holdsQuote([finding.quote ?? ""], line)) ? file : undefined;
}

/** The brand that ruled on it first, then each other brand. A lone brand answers twice, blind and in two stances. */
function recheckersOf(sitting: RoundContext, finding: Finding): Model[] {
  const hasRuled = ({ name }: Model) => Number(name === finding.ruling?.by);
  const judges = judgesOf(sitting, finding.path).toSorted((a, b) => hasRuled(b) - hasRuled(a));
  const brands = onePerBrand(judges);
  return brands.length > 1 || sitting.authorship.hidden ? brands : [...judges, ...judges].slice(0, 2);
}

async function ask(sitting: RoundContext, finding: Finding, model: Model, stance = ""): Promise<Recheck | undefined> {
  const opinion = await consult(sitting, model, {
    name: "recheck",
    system: recheckRules,
    context: await evidenceFor(sitting, finding),
    task: `${stance}The defect, as it was reported:\n${asData(claimOf(finding))}`,
    schema: Recheck,
  });
  if (opinion.ok) return opinion.value;
  sitting.notes.add(`Re-check: ${opinion.problem}`);
  return undefined;
}

function stillOpen({ change }: RoundContext, finding: Finding, quote?: string | null): Finding {
  const file = quote && fileWith(quote, finding.path, change.files);
  const moved = file ? relocate(finding, file, quote) : finding;
  return moved.state === "fixed" ? reopened(moved) : moved;
}

/** Closing a finding whose code still stands takes two answers that each cite a cure. */
async function recheckStanding(sitting: RoundContext, finding: Finding, models: Model[]): Promise<Result> {
  const cited: ChangedFile[] = [];
  let answers = 0;
  for (const model of models) {
    const answer = await ask(sitting, finding, model, cited.length > 0 ? secondStance : "");
    if (!answer) continue;
    answers++;
    if (!answer.fixed) return { finding: stillOpen(sitting, finding, answer.quote), isDecided: true };
    const file = citedFile(sitting, finding, answer);
    if (!file) sitting.notes.add(`${model.name} called ${finding.id} fixed, but cited no cure that is in the change.`);
    else if (cited.push(file) === 2) {
      const keys = [...cited, fileAt(sitting, finding.path) ?? file].map(({ key }) => key);
      return { finding: closed(finding), isDecided: true, cure: [...new Set(keys)] };
    }
  }
  sitting.notes.add(
    `The code of ${finding.id} is unchanged, and two models did not cite a cure; if it is fixed, a maintainer can dismiss it.`,
  );
  return { finding: stillOpen(sitting, finding), isDecided: answers === models.length };
}

/** The finding as it stands at this head. `cure` names the patches on whose strength it was closed. */
async function recheck(sitting: RoundContext, finding: Finding, cure?: string[]): Promise<Result> {
  const isCureIntact =
    finding.state === "fixed" && cure?.every((key) => sitting.change.files.some((file) => file.key === key));
  const undecided = isCureIntact
    ? { finding, isDecided: false, cure }
    : { finding: stillOpen(sitting, finding), isDecided: false };
  const models = recheckersOf(sitting, finding);
  if (!models[0] || (sitting.seating.kind === "advice" && undecided.finding.blocking)) {
    sitting.notes.add(
      `No independent model could re-check ${finding.id}; if it is fixed, a maintainer can dismiss it.`,
    );
    return undecided;
  }
  if (sitting.seating.kind === "advice" && isCureIntact) return undecided;
  if (!isCureIntact && codeStands(finding, sitting.change)) return recheckStanding(sitting, finding, models);

  const answer = await ask(sitting, finding, models[0]);
  if (!answer) return undecided;
  return answer.fixed
    ? { finding: closed(finding), isDecided: true, cure: isCureIntact ? cure : undefined }
    : { finding: stillOpen(sitting, finding, answer.quote), isDecided: true };
}

/** Once for each patch, checks the findings that are open or may have come back. */
export async function recheckAll(sitting: RoundContext, record: PanelRecord): Promise<PanelRecord> {
  const patch = patchKey(sitting.files);
  if (record.checked === patch) return record;
  const due = record.findings.filter(
    (finding) =>
      !sitting.dismissed.has(finding.id) &&
      (finding.state === "open" || mayReturn(finding, sitting.change, record.cures)),
  );
  const results = await Promise.all(due.map((finding) => recheck(sitting, finding, record.cures?.[finding.id])));
  const cures = results.flatMap(({ finding, cure }) => (cure ? [[finding.id, cure] as const] : []));
  return {
    ...record,
    findings: merged(
      record.findings,
      results.map(({ finding }) => finding),
    ),
    cures: cures.length > 0 ? Object.fromEntries(cures) : undefined,
    checked: results.every(({ isDecided }) => isDecided) ? patch : undefined,
  };
}
