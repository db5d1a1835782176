import { z } from "zod";
import { modelsFrom } from "../../src/models/index.js";
import { startModels } from "../support/models.js";

export const question = {
  name: "opinion",
  system: "You review code.",
  context: "The shared diff.",
  task: "Is it right?",
  schema: z.object({ verdict: z.string(), line: z.number().nullable() }),
  maxOutputTokens: 1000,
};
export const opinion = { verdict: "right", line: null };

/** One vendor's first model behind a local server, with a budget open. */
export async function connect(vendor, answer = () => opinion, allowance = {}, env = {}) {
  const server = await startModels(answer);
  const models = modelsFrom({ ...server.env(vendor), ...env });
  const budget = models.open({
    tokens: 1_000_000,
    minutes: 5,
    redact: (text) => text,
    scrub: async (text) => text,
    ...allowance,
  });
  return { server, budget, ask: (changes = {}) => budget.ask(models.available[0], { ...question, ...changes }) };
}
