import { startApp } from "../support/run.js";
import { describeWith } from "../tools.js";
import { risky, startRedis, startRepository, startSlowModels, tell, until } from "./setup.js";

describeWith("redis-server")("on Redis", () => {
  test("two processes run one panel at a time under a cap that fits one reservation, and every panel runs", async () => {
    const [gh, redis, models] = [await startRepository(), await startRedis(), await startSlowModels()];
    const env = { ...models.env, REDIS_URL: redis.url, CONVERGE_DAILY_TOKENS: "200000" };
    const apps = [await startApp(gh, { env }), await startApp(gh, { env })];
    await apps[0].idle();
    const pulls = ["a", "b", "c", "d"].map((name) => gh.open(risky(name)));
    await Promise.all(pulls.map((pull, index) => tell(apps[index % 2], gh, pull)));
    await until(() => models.calls.length >= 3 && pulls.every((pull) => pull.summary()));
    expect(models.calls).toHaveLength(3);

    models.release();
    await apps[0].idle();
    expect(models.calls.length).toBeGreaterThanOrEqual(12);
    for (const pull of pulls) expect(pull.summary()).not.toMatch(/today's tokens|budget/);
    await Promise.all(apps.map((app) => app.stop("SIGKILL")));
  });
});
