import { setTimeout as sleep } from "node:timers/promises";

/** A rush is 20 deliveries a second. */
const [mostInWindow, window] = [10, 500];
const longestWait = 2000;

export interface Bursts {
  noteDelivery(): void;
  /** Resolves once deliveries stop pouring in, or after a bound, so that a long rush starves nothing. */
  waitForQuiet(): Promise<void>;
}

export function watchBursts(): Bursts {
  const latest = Array<number>(mostInWindow).fill(0);
  const isOn = () => latest.every((time) => Date.now() - time < window);
  return {
    noteDelivery() {
      latest.shift();
      latest.push(Date.now());
    },
    async waitForQuiet() {
      for (let waited = 0; waited < longestWait && isOn(); waited += 100) await sleep(100);
    },
  };
}
