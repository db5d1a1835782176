import { memoryBackend } from "../../src/app/queue/memory.js";
import { sweepInstallation } from "../../src/app/sweep.js";
import { startSweeping } from "../../src/app/timers.js";

afterEach(() => jest.useRealTimers());

function recording() {
  const jobs = [];
  const add = async (job) => void jobs.push(job);
  return { jobs, queue: { add, addAt: add } };
}

test("three processes sweep once between them in every five minutes", async () => {
  jest.useFakeTimers({ now: 0 });
  const { jobs, queue } = recording();
  const { store } = memoryBackend(console.error);
  for (let started = 0; started < 3; started++) {
    await startSweeping({ queue, store });
    await jest.advanceTimersByTimeAsync(60_000);
  }
  expect(jobs.splice(0)).toHaveLength(3);
  await jest.advanceTimersByTimeAsync(60 * 60_000);
  expect(jobs).toHaveLength(12);
});

test("a sweep passes over repositories that can have no open pull request", async () => {
  const { jobs, queue } = recording();
  const repositories = [
    { name: "archived", archived: true, open_issues_count: 1 },
    { name: "quiet", open_issues_count: 0 },
    { name: "first", open_issues_count: 2 },
    { name: "second", open_issues_count: 1 },
  ].map((repository) => ({ ...repository, owner: { login: "acme" } }));
  const client = { request: async () => ({ data: { repositories } }) };
  await sweepInstallation({ installation: 7 }, client, { queue, installations: { isRateLimitLow: async () => false } });
  expect(jobs.map(({ subject }) => subject.repo)).toEqual(["first", "second"]);
});
