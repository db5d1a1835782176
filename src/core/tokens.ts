/**
 * A guess that errs high, for use before a vendor has counted. Code runs at three to four bytes a token, and a
 * three-byte character, as in Chinese, at about one token.
 */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3);

/** With fewer tokens than this left, a budget makes no call. */
export const leastTokens = 10_000;
