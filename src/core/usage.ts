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

/**
 * A guess that errs high, for use before a vendor has counted. Code runs at three to four bytes a token, and a
 * three-byte character, as in Chinese, at about one token.
 */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);

/** With fewer tokens than this left, a budget makes no call. */
export const leastTokens = 10_000;
