import { openDailyCap } from "../../src/app/daily-cap.js";
import { memoryBackend } from "../../src/app/queue/memory.js";
import { until } from "./setup.js";

const runs = [];
afterEach(() => {
  for (const run of runs.splice(0)) run.abort();
  jest.useRealTimers();
});

/** Gives a function that starts a run under a cap of 1,000. */
function repository() {
  const services = { store: memoryBackend(console.error).store, metrics: { tokens: { inc() {} } } };
  return () => {
    const [run, end] = [new AbortController(), jest.fn()];
    runs.push(run);
    const cap = openDailyCap(
      { owner: "acme", repo: "widgets" },
      1000,
      { signal: run.signal, releaseSlot: end },
      services,
    );
    return { ...cap, end, die: () => run.abort(new Error("cut off")) };
  };
}

test("panels that start together and spend all that they get stay within the cap", async () => {
  const start = repository();
  async function panel() {
    const run = start();
    const granted = await run.reserve(300);
    await run.settle(granted, granted);
    return granted;
  }
  expect(await Promise.all(Array.from({ length: 6 }, panel))).toEqual([300, 300, 300, 100, 0, 0]);
  expect(await start().tokensLeft()).toBe(0);
});

test("a panel waits for others' reservations, without holding a slot, and then gets all that it asked for", async () => {
  const start = repository();
  const [first, second] = [start(), start()];
  await first.reserve(1000);
  expect(await second.tokensLeft()).toBe(1000);
  const granted = second.reserve(600);
  await until(() => second.end.mock.calls.length > 0);
  await first.settle(1000, 50);
  expect(await granted).toBe(600);
});

test("a shutdown ends the wait", async () => {
  const start = repository();
  await start().reserve(1000);
  const waiting = start();
  const granted = waiting.reserve(600);
  waiting.die();
  await expect(granted).rejects.toThrow("cut off");
});

test("a dead run costs its reservation and no more, a slow one keeps it, and a new day starts afresh", async () => {
  jest.useFakeTimers({ now: new Date("2030-01-01T23:00:00Z") });
  const start = repository();
  const [dead, slow] = [start(), start()];
  await dead.reserve(300);
  await slow.reserve(500);
  dead.die();
  await jest.advanceTimersByTimeAsync(10 * 60_000);
  expect(await start().tokensLeft()).toBe(700);
  await jest.advanceTimersByTimeAsync(60 * 60_000);
  await slow.settle(500, 100);
  expect(await start().tokensLeft()).toBe(900);
});
