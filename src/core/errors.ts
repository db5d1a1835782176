/** Converge cannot go on until a person changes something. The message names the cause and the fix. */
export class ConvergeError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** For reading text that may be anything, where the reason why it does not parse is of no use. */
export function unlessThrown<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
