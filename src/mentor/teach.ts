import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { allFindings, openFindings } from "../gate/findings.js";
import type { ChangeInput } from "../gate/input.js";
import type { Budget, Models } from "../models/types.js";
import type { ScanResult } from "../oracles/scan.js";
import { code } from "../text/escape.js";
import { clip, listSome } from "../text/words.js";
import { giveLesson, type Request } from "./explain.js";

/** A closed finding can still be learned from. With no id, the only open one is meant. */
export function findingToExplain(known: ChangeInput, id: string | undefined): Finding {
  const open = openFindings(known);
  const finding = allFindings(known).find((each) => each.id === id) ?? (!id && open.length === 1 ? open[0] : undefined);
  if (finding) return finding;
  const cause = id ? `There is no finding ${code(clip(id, 40))}.` : "Which finding?";
  const ids = open.map((each) => code(each.id));
  throw new ConvergeError(`${cause} ${ids.length > 0 ? `Name one of: ${listSome(ids, 10)}.` : "None is open."}`);
}

/** The mentor's next reply, on a pull request or a local branch alike. */
export async function teach(
  { ledger, diffSummary }: ChangeInput,
  request: Omit<Request, "lessons" | "authors">,
  {
    scanResult,
    budget,
    deps,
  }: { scanResult: ScanResult; budget: Budget; deps: { models: Models; progress: (step: string) => void } },
): ReturnType<typeof giveLesson> {
  deps.progress("Preparing the lesson");
  return giveLesson(
    { ...request, lessons: ledger.lessons, authors: diffSummary.authorship.brands },
    { available: deps.models.available, budget, reader: scanResult.reader },
  );
}
