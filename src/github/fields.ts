import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { z } from "zod";
import { sendGraphql, type GitHub } from "./client.js";
import { GraphqlFailure, isTooHeavy } from "./errors.js";

/** One field of the repository, with its arguments and selection. */
export interface Field<Answer> {
  /** Called as its query is sent. */
  text: () => string;
  schema: z.ZodType<Answer>;
  /** How much of `queryWeight` it takes. */
  weight: number;
  /** Called before any later query is sent. */
  onAnswer?(answer: Answer): void;
}

const queryWeight = 200;

const waiting = new WeakMap<GitHub, { fields: Field<unknown>[]; answers: Promise<unknown[]> }>();

/** Reads fields in few requests. Callers that ask at the same time share them, and their failure. */
export async function readFields<Answer>(github: GitHub, fields: Field<Answer>[]): Promise<(Answer | undefined)[]> {
  if (fields.length === 0) return [];
  const together = waiting.get(github) ?? gather(github);
  const start = together.fields.push(...fields) - fields.length;
  return (await together.answers).slice(start, start + fields.length) as (Answer | undefined)[];
}

function gather(github: GitHub) {
  const fields: Field<unknown>[] = [];
  const answers = setImmediate().then(async () => {
    waiting.delete(github);
    const limit = pLimit(4);
    const asking = limit.map(batchesOf(fields), (batch) => ask(github, batch));
    return (await asking.finally(() => limit.clearQueue())).flat();
  });
  waiting.set(github, { fields, answers });
  return { fields, answers };
}

function batchesOf(fields: Field<unknown>[]): Field<unknown>[][] {
  const batches: Field<unknown>[][] = [];
  let room = 0;
  for (const field of fields) {
    if (field.weight > room) {
      batches.push([]);
      room = queryWeight;
    }
    batches.at(-1)?.push(field);
    room -= field.weight;
  }
  return batches;
}

/** A batch that GitHub gives up on is halved. */
async function ask(github: GitHub, batch: Field<unknown>[]): Promise<unknown[]> {
  const selection = batch.map((field, index) => `f${index}: ${field.text()}`).join("\n");
  const text = `query Blobs($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${selection} } }`;
  const repository = z.object(Object.fromEntries(batch.map(({ schema }, index) => [`f${index}`, schema])));
  try {
    const answers = Object.values((await sendGraphql(github, text, {}, z.object({ repository }))).repository);
    answers.forEach((answer, index) => batch[index]?.onAnswer?.(answer));
    return answers;
  } catch (error) {
    // `Commit.file` fails the whole query for one path that is not there.
    const isMissing =
      error instanceof GraphqlFailure && error.problem.type === "NOT_FOUND" && error.problem.path?.includes("file");
    if (batch.length === 1 && isMissing) return [undefined];
    if (batch.length === 1 || !(isMissing || isTooHeavy(error))) throw error;
    const half = Math.ceil(batch.length / 2);
    return [...(await ask(github, batch.slice(0, half))), ...(await ask(github, batch.slice(half)))];
  }
}
