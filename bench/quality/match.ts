import { z } from "zod";
import { asData } from "../../src/models/prompt.js";
import type { Budget, Model } from "../../src/models/types.js";
import type { Claim } from "../../src/panel/quotes.js";
import type { Label } from "./dataset.js";

const rules = `You compare two lists of review comments on one pull request: reference comments and candidates.

A candidate matches a reference when both point at the same underlying problem, so that curing one as it asks would \
answer the other. The wording, the proposed cure and the exact lines may differ. Being about the same lines is not \
enough, and neither is a like problem in another place. Do not judge whether either comment is right.

For every candidate, give the numbers of the references that it matches. Often there is none.`;

const Matches = z.object({ matches: z.array(z.object({ candidate: z.number(), references: z.array(z.number()) })) });

const textOf = ({ path, line, title, detail }: Claim) => `${path}:${line} ${title}. ${detail}`;

/** A model judge, blind to the arm that a comment came from, says which labels each comment matches. */
export async function match(comments: Claim[], labels: Label[], judge: Model, budget: Budget) {
  const candidates = [...new Set(comments.map(textOf))].sort();
  if (candidates.length === 0) return (): Label[] => [];
  const references = labels.map(({ path, from_line, to_line, note }) => `${path}:${from_line}-${to_line} ${note}`);
  const numbered = (texts: string[]) => asData(texts.map((text, number) => ({ number, text })));
  const answer = await budget.ask(judge, {
    name: "match",
    system: rules,
    context: `References:\n${numbered(references)}`,
    task: `Candidates:\n${numbered(candidates)}`,
    schema: Matches,
  });
  if (!answer.ok) throw new Error(answer.problem);
  return (comment: Claim): Label[] =>
    answer.value.matches
      .filter(({ candidate }) => candidates[candidate] === textOf(comment))
      .flatMap(({ references }) => references.flatMap((number) => labels[number] ?? []));
}
