import { z } from "zod";

export const Usage = z.object({ modelCalls: z.number(), inputTokens: z.number(), outputTokens: z.number() });
export type Usage = z.infer<typeof Usage>;

export const noUsage: Usage = { modelCalls: 0, inputTokens: 0, outputTokens: 0 };

export const tokensOf = (usage: Usage): number => usage.inputTokens + usage.outputTokens;

export const addUsage = (a: Usage, b: Usage): Usage => ({
  modelCalls: a.modelCalls + b.modelCalls,
  inputTokens: a.inputTokens + b.inputTokens,
  outputTokens: a.outputTokens + b.outputTokens,
});
