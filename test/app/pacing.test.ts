import { Octokit } from "@octokit/core";
import { isRetryable, rateLimitWait } from "../../src/github/errors.js";
import { openPacer, paceWrites, WriteLimit } from "../../src/github/pacing.js";
import { startRepository } from "./setup.js";

afterEach(() => jest.useRealTimers());

const comment = { method: "POST", url: "/repos/{owner}/{repo}/issues/{issue_number}/comments" };
const status = (state) => ({ method: "POST", url: "/repos/{owner}/{repo}/statuses/{sha}", state });

/** Writes until one is refused, and gives how many were not. */
async function fill(pacer, request, priority) {
  for (let count = 0; count < 1000; count++) {
    if (await pacer.admit(request, priority).catch((error) => error)) return count;
  }
  return Infinity;
}

test("a sweep leaves room for events, and events for a status that is not green", async () => {
  jest.useFakeTimers();
  const pacer = openPacer();
  expect(await fill(pacer, comment, "sweep")).toBe(48);
  expect([await pacer.wait("sweep"), await pacer.wait("event")]).toEqual([60_000, 0]);
  expect(await fill(pacer, status("success"), "event")).toBe(24);
  expect(await fill(pacer, status("failure"), "event")).toBe(8);

  const refusal = await pacer.admit(status("pending"), "event").catch((error) => error);
  expect([isRetryable(refusal), rateLimitWait(refusal), refusal.leavesGreen]).toEqual([true, 60_000, true]);
  await pacer.admit(status("error"), "sweep");
});

test("mutations count, and reads and new tokens do not", async () => {
  const graphql = (query) => ({ method: "POST", url: "/api/graphql", query });
  const token = { method: "POST", url: "/app/installations/{installation_id}/access_tokens" };
  for (const request of [graphql("query { mutation }"), token, { ...comment, method: "GET" }]) {
    expect(await fill(openPacer(), request, "event")).toBe(Infinity);
  }
  expect(await fill(openPacer(), graphql("mutation($input: X) { x }"), "event")).toBe(72);
});

test.each([
  ["urgent", 80, 500],
  ["sweep", 48, 300],
])(
  "a writer that never rests (%s) makes at most %i writes in any minute and %i in any hour",
  async (priority, ...most) => {
    jest.useFakeTimers();
    const [pacer, times] = [openPacer(), []];
    while (times.length < 1200) {
      const refusal = await pacer.admit(comment, priority).catch((error) => error);
      if (!refusal) times.push(Date.now());
      jest.advanceTimersByTime(refusal ? rateLimitWait(refusal) : 170);
    }
    const mostWithin = (ms) =>
      Math.max(...times.map((from) => times.filter((at) => at >= from && at < from + ms).length));
    expect([mostWithin(60_000), mostWithin(3_600_000)]).toEqual(most);
  },
);

test("a paced client sends no write past the limit, and tells a sweep when requests run low", async () => {
  const gh = await startRepository();
  const quiet = { debug() {}, info() {}, warn() {}, error() {} };
  const client = new Octokit({ baseUrl: gh.url, auth: gh.token, log: quiet });
  const pace = paceWrites(client);
  const write = () => client.request("POST /repos/acme/widgets/statuses/{sha}", { sha: gh.sha(), state: "success" });
  await write();
  expect(await pace.sweepWait()).toBe(0);
  const results = await Promise.allSettled(Array.from({ length: 80 }, write));
  expect(gh.writes()).toHaveLength(72);
  expect(results.filter(({ reason }) => reason instanceof WriteLimit)).toHaveLength(9);

  const reset = String(Math.ceil(Date.now() / 1000) + 3000);
  const headers = { "x-ratelimit-limit": "1000", "x-ratelimit-remaining": "200", "x-ratelimit-reset": reset };
  gh.fail("repos/get", { status: 200, headers, body: {} });
  await client.request("GET /repos/acme/widgets");
  expect(await pace.sweepWait()).toBeGreaterThan(60_000);
});
