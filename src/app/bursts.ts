import { setTimeout as sleep } from "node:timers/promises";

/** A burst is 20 deliveries a second. */
const [mostInWindow, window] = [10, 500];
const longestWait = 2000;

export type Bursts = ReturnType<typeof watchBursts>;

export function watchBursts() {
  const latest = Array<number>(mostInWindow).fill(0);
  const isBurst = () => latest.every((time) => Date.now() - time < window);
  return {
    noteDelivery() {
      latest.shift();
      latest.push(Date.now());
    },
    /** Resolves once deliveries slow down, or after `longestWait`, so that a long burst cannot stop all work. */
    async waitForQuiet() {
      for (let waited = 0; waited < longestWait && isBurst(); waited += 100) await sleep(100);
    },
  };
}
