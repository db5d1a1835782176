import { z } from "zod";
import { asData } from "../../src/models/prompt.js";
import type { Budget, Model, Prompt } from "../../src/models/types.js";
import type { Claim } from "../../src/panel/quotes.js";
import type { Label } from "./dataset.js";

const rules = `You compare two lists of review comments on one pull request: reference comments and candidates.

A candidate matches a reference when both point at the same underlying problem, so that curing one as it asks would \
answer the other. The wording, the proposed cure and the exact lines may differ. Being about the same lines is not \
enough, and neither is a like problem in another place. Do not judge whether either comment is right.

For every candidate, give the numbers of the references that it matches. Often there is none.`;

const Matches = z.object({ matches: z.array(z.object({ candidate: z.number(), references: z.array(z.number()) })) });

const textOf = ({ path, line, title, detail }: Claim) => `${path}:${line} ${title}. ${detail}`;
const numbered = (texts: string[]) => asData(texts.map((text, number) => ({ number, text })));

/** A model judge, blind to the arm that a comment came from, says which of the references in `context` each matches. */
export async function matchReferences(
  comments: string[],
  { system, context }: Pick<Prompt<unknown>, "system" | "context">,
  judge: Model,
  budget: Budget,
): Promise<(comment: string) => number[]> {
  const candidates = [...new Set(comments)].sort();
  if (candidates.length === 0) return () => [];
  const task = `Candidates:\n${numbered(candidates)}`;
  const answer = await budget.ask(judge, { name: "match", system, context, task, schema: Matches });
  if (!answer.ok) throw new Error(answer.problem);
  return (comment) =>
    answer.value.matches
      .filter(({ candidate }) => candidates[candidate] === comment)
      .flatMap(({ references }) => references);
}

/** Says which labels each comment matches. */
export async function match(comments: Claim[], labels: Label[], judge: Model, budget: Budget) {
  const references = labels.map(({ path, from_line, to_line, note }) => `${path}:${from_line}-${to_line} ${note}`);
  const context = `References:\n${numbered(references)}`;
  const numbersOf = await matchReferences(comments.map(textOf), { system: rules, context }, judge, budget);
  return (comment: Claim): Label[] => numbersOf(textOf(comment)).flatMap((number) => labels[number] ?? []);
}
