/** Converge cannot go on until a person changes something. The message names the cause and the fix. */
export class ConvergeError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
