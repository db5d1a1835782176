import { z } from "zod";
import { ConvergeError } from "../core/errors.js";
import { consult, need, needRule } from "../models/consult.js";
import { dataRule } from "../models/prompt.js";
import type { Model } from "../models/types.js";
import { fence } from "../text/escape.js";
import { clip } from "../text/words.js";
import { dossierOf } from "./fix-context.js";
import type { Candidate, Job, Trial } from "./job.js";
import { applyEdits, stacked, withPatch } from "./patch.js";

const fixerRules = `You fix one problem in a pull request. Your patch is verified before anyone sees it, and then \
offered to the author. ${dataRule}

Find the cause and cure it with the smallest edit that is right for every input, in the style of the code around it. \
Keep what the change set out to do, and tidy nothing else. Read the code that you mean to edit: never guess its text.
A patch is refused if it deletes, skips or weakens a test, edits a failing test or the configuration of a tool or of \
CI, or silences a check. Never special-case a test's input. For a Lean \`sorry\`, replace every \`sorry\` of that declaration, keep its statement, and use no axiom or unfinished lemma.

summary: the cause and your cure, in one or two sentences. If no honest fix is possible, say what a person must do.
edits: applied in order, to files that exist. \`search\` is text that occurs exactly once in the file, copied with its \
indentation and without line numbers or diff marks; \`replace\` takes its place. Leave it empty while you need more \
code, and if you cannot fix the problem.
${needRule}`;

const Proposal = z.object({
  summary: z.string(),
  edits: z.array(z.object({ path: z.string(), search: z.string(), replace: z.string() })),
  need,
});

/** Asks one fixer for edits, on top of `base` where an earlier round made progress. A failure comes as its own trial. */
export async function propose(job: Job, fixer: Model, task: string, base?: Candidate): Promise<Candidate | Trial> {
  const by = fixer.name;
  const reader = base ? withPatch(job.reader, base.patch) : job.reader;
  const plan = job.plan ? `A debate settled on this plan:\n${fence(job.plan)}\n` : "";
  const opinion = await consult({ ...job, reader }, fixer, {
    name: "fix",
    system: fixerRules,
    context: await dossierOf(job),
    task: plan + task,
    schema: Proposal,
  });
  if (!opinion.ok) return { by, score: 0, reason: opinion.problem };
  const { edits } = opinion.value;
  const summary = clip(opinion.value.summary.trim(), 400);
  if (edits.length === 0) {
    return { by, score: 0, declined: opinion.value.need.length === 0, reason: `it gave no patch: ${summary}` };
  }

  try {
    const texts = stacked(base?.patch ?? new Map(), await applyEdits(reader, edits));
    const before = await job.reader.read([...texts.keys()]);
    const patch = new Map([...texts].filter(([path, text]) => text !== before.get(path)));
    if (patch.size === 0) return { by, score: 0, reason: "its edits change nothing" };
    const brands = [...new Set([...(base?.brands ?? []), fixer.brand])];
    return { by, before, patch, brands, summary: base ? `${base.summary} ${summary}` : summary };
  } catch (error) {
    if (!(error instanceof ConvergeError)) throw error;
    return { by, score: 0, refused: true, reason: error.message };
  }
}

export const isCandidate = (proposal: Candidate | Trial): proposal is Candidate => "patch" in proposal;
