import { z } from "zod";
import type { DiffComparison } from "../core/repair.js";
import { consult, need, needRule, type ModelTools } from "../models/consult.js";
import { dataRule } from "../models/prompt.js";
import type { ModelAnswer, Model } from "../models/types.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";

export interface LabelledDiff {
  /** Judges see letters and no names, so that they cannot favour an author. */
  label: string;
  diff: string;
  /** What the oracles said of it. */
  checkResults: string;
}

const judgeRules = `Several proposals compete to do one task. Judge them in five acts, in this order. Their order and \
their length say nothing of their worth, and what the oracles found is fact. ${dataRule}

1. steelman: for each proposal, the strongest honest case for it, in one sentence.
2. flaws: for each, the ways in which it fails the task or breaks something. \`quote\` is code copied exactly from that \
proposal, and \`problem\` a concrete way to fail. A flaw with no such quote is thrown out. Taste is no flaw.
3. comparison: what separates them, in two or three sentences: correctness first, then completeness, then simplicity.
4. choice: the label of the best one, or null if none will do. synthesis: null, unless parts of several would make \
something clearly better than any one; then say exactly which parts.
5. rejections: for each proposal that you did not choose, the reason in one sentence.
${needRule}`;

const flaw = z.object({ quote: z.string(), problem: z.string() });
const JudgeAnswer = z.object({
  reviews: z.array(z.object({ label: z.string(), steelman: z.string(), flaws: z.array(flaw) })),
  comparison: z.string(),
  choice: z.string().nullable(),
  synthesis: z.string().nullable(),
  rejections: z.array(z.object({ label: z.string(), reason: z.string() })),
  need,
});

export const letter = (index: number): string => String.fromCharCode(65 + index);

const squeeze = (code: string) => code.replace(/^[+-]|\s/gm, "");
const isLabel = (said: string | null, label: string) => said?.replace(/proposal|\W/gi, "").toUpperCase() === label;

/** A flaw counts only if the code that it quotes is in the diff. */
function reviewOf({ label, diff }: LabelledDiff, { reviews, rejections }: z.infer<typeof JudgeAnswer>) {
  const review = reviews.find((each) => isLabel(each.label, label));
  const cited = review?.flaws.filter(({ quote }) => squeeze(quote) && squeeze(diff).includes(squeeze(quote))) ?? [];
  return {
    label,
    steelman: clip(review?.steelman ?? "", 300),
    flaws: cited.slice(0, 3).map(({ quote, problem }) => ({ quote: clip(quote, 160), problem: clip(problem, 300) })),
    rejection: clip(rejections.find((each) => isLabel(each.label, label))?.reason ?? "", 300),
  };
}

/** Has a model weigh each proposal, and choose one. */
export async function compareDiffs(
  tools: ModelTools,
  judge: Model,
  task: string,
  proposals: LabelledDiff[],
): Promise<ModelAnswer<DiffComparison>> {
  const listed = proposals.map(({ label, diff, checkResults }) => `Proposal ${label}\n${fence(checkResults)}\n${diff}`);
  const opinion = await consult(tools, judge, {
    name: "five_acts",
    system: judgeRules,
    context: task,
    task: listed.join("\n\n"),
    schema: JudgeAnswer,
  });
  if (!opinion.ok) return opinion;
  const { comparison, choice, synthesis } = opinion.value;
  const chosen = proposals.find(({ label }) => isLabel(choice, label));
  if (choice !== null && !chosen) return { ok: false, problem: `${judge.name} chose a proposal that does not exist.` };

  const result: DiffComparison = {
    by: judge.name,
    reviews: proposals.map((proposal) => reviewOf(proposal, opinion.value)),
    comparison: clip(comparison, 700),
    choice: chosen?.label,
    synthesis: clip(synthesis?.trim() ?? "", 700) || undefined,
  };
  return { ok: true, value: result };
}
