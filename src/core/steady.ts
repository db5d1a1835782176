/** Whether the change is applied in each repeat. No short cycle of passes and failures matches this order. */
const repeats = [true, false, false, true, true, false, true, false];
const leastRepeats = 2;
/** Each further repeat halves the chance that luck passes for an effect. They are run while they are this cheap. */
const extraMs = 10_000;

/**
 * Tells an effect of a change from luck. `shows` runs something with or without the change, and says whether the effect
 * was seen, as it must be every time with the change and never without. Gives the side on which a repeat went otherwise.
 */
export async function unsteadySide(
  shows: (withChange: boolean) => Promise<boolean>,
): Promise<"with" | "without" | undefined> {
  const start = performance.now();
  for (const [index, withChange] of repeats.entries()) {
    if (index >= leastRepeats && performance.now() - start > extraMs) break;
    if ((await shows(withChange)) !== withChange) return withChange ? "with" : "without";
  }
  return undefined;
}
