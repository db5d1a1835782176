import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import type { Case } from "../gate/case.js";
import { allFindings, openFindings } from "../gate/findings.js";
import { explain, type Request } from "../mentor/explain.js";
import type { Budget } from "../models/types.js";
import { clip, code, listSome } from "../report/text.js";
import type { Examination } from "./examine.js";
import type { World } from "./world.js";

type Known = Omit<Case, "panel" | "now">;

/** A closed finding can still be learned from. With no id, the only open one is meant. */
export function findingToExplain(known: Known, id: string | undefined): Finding {
  const open = openFindings(known);
  const finding = allFindings(known).find((each) => each.id === id) ?? (!id && open.length === 1 ? open[0] : undefined);
  if (finding) return finding;
  const cause = id ? `There is no finding ${code(clip(id, 40))}.` : "Which finding?";
  const ids = open.map((each) => code(each.id));
  throw new ConvergeError(`${cause} ${ids.length > 0 ? `Name one of: ${listSome(ids, 10)}.` : "None is open."}`);
}

/** The mentor's next reply, on a pull request or a local branch alike. */
export async function teach(
  { ledger, assessment }: Known,
  request: Omit<Request, "lessons" | "authors">,
  { examination, budget, world }: { examination: Examination; budget: Budget; world: World },
): ReturnType<typeof explain> {
  world.progress("Preparing the lesson");
  return explain(
    { ...request, lessons: ledger.lessons, authors: assessment.authorship.brands },
    { available: world.models.available, budget, reader: examination.reader },
  );
}
