import { startApp } from "../support/run.js";
import { describeWith } from "../tools.js";
import { isPullQuery, risky, startRedis, startRepository, startSlowModels, summariesOn, tell, until } from "./setup.js";

describeWith("redis-server")("several processes on one Redis", () => {
  let gh, redis, models, apps;

  async function start(env = {}) {
    apps.push(await startApp(gh, { env: { REDIS_URL: redis.url, ...models.env, ...env } }));
    return apps.at(-1);
  }
  const isReviewed = (pull) => !/reviewing/.test(pull.status().description);

  /** The first process is in the middle of a panel, and a second has joined it. */
  async function midPanel() {
    const first = await start();
    await first.idle();
    const pull = gh.open(risky());
    await tell(first, gh, pull);
    await until(() => models.calls.length === 3);
    return { first, second: await start(), pull };
  }

  beforeEach(async () => {
    [gh, redis, models, apps] = [await startRepository(), await startRedis(), await startSlowModels(), []];
  });
  afterEach(() => Promise.all(apps.map((app) => app.stop("SIGKILL"))));

  test("a pull request stays with one process for a panel that outlasts its lock's term", async () => {
    const { second, pull } = await midPanel();
    const since = Date.now();
    gh.requests.length = 0;
    await tell(second, gh, pull, "edited");
    await until(() => Date.now() > since + 11_000);
    expect(gh.requests.filter(isPullQuery)).toEqual([]);
    models.release();
    await second.idle();
    expect(isReviewed(pull)).toBe(true);
    expect(pull.summary()).not.toContain("round 2");
  });

  test("a killed process's run passes to another", async () => {
    const { first, second, pull } = await midPanel();
    await first.stop("SIGKILL");
    models.release();
    await second.idle();
    expect(isReviewed(pull)).toBe(true);
    expect(summariesOn(pull)).toHaveLength(1);
  });

  test("a process that was frozen past its lock writes nothing when it wakes", async () => {
    const { first, second, pull } = await midPanel();
    process.kill(first.pid, "SIGSTOP");
    models.release();
    await second.idle();
    expect(isReviewed(pull)).toBe(true);
    gh.requests.length = 0;
    process.kill(first.pid, "SIGCONT");
    await until(() => first.logs.includes("lock in Redis ended"));
    await first.idle();
    expect(gh.writes()).toEqual([]);
  });

  test("tokens that one process used count against the day in another", async () => {
    models.release();
    const first = await start();
    await tell(first, gh, gh.open(risky()));
    await first.idle();
    await first.stop();
    const used = models.calls.reduce((sum, { usage }) => sum + usage.input + usage.output, 0);
    expect(used).toBeGreaterThan(0);

    const second = await start({ CONVERGE_DAILY_TOKENS: String(used) });
    const pull = gh.open(risky("logout"));
    await tell(second, gh, pull);
    await second.idle();
    expect(pull.summary()).toContain("today's tokens");
  });

  test("while Redis is away deliveries and health say so, and afterwards the App goes on", async () => {
    const app = await start();
    await app.idle();
    const pull = gh.open();
    const health = async () => (await fetch(`${app.url}/healthz`)).status;
    await redis.stop();
    expect((await tell(app, gh, pull)).status).toBe(503);
    expect(await health()).toBe(503);
    await until(() => app.logs.includes("Could not queue a delivery."));
    expect(app.logs).toContain("Redis failed (");
    expect(app.logs).not.toMatch(/GitHub did not answer|unexpectedly/);

    await startRedis(redis.port);
    await until(async () => (await health()) === 200);
    expect((await tell(app, gh, pull)).status).toBe(200);
    await until(() => pull.status()?.state === "success");
    expect(() => app.logs.trim().split("\n").map(JSON.parse)).not.toThrow();
  });
});
