import { setTimeout as sleep } from "node:timers/promises";
import { risky, startRedis, startRepository, summariesOn, tell, until } from "../../test/app/setup.js";
import { findsDefect } from "../../test/panel/script.js";
import { startModels } from "../../test/support/models.js";
import { startApp, unpaced } from "../../test/support/run.js";
import { toolPath } from "../../test/tools.js";

const pullCount = 30;
const nameOf = (index) => `login${index}`;

/** Three processes on one Redis, and a panel that finds one defect in each pull request. One is killed mid-panel. */
export async function workers(target) {
  if (!toolPath("redis-server")) return target("three workers", "redis-server is not installed", false);
  const [gh, redis] = [await startRepository({ latency: 100 }), await startRedis()];
  const defects = Array.from({ length: pullCount }, (_, index) => ({
    path: `src/auth/${nameOf(index)}.js`,
    quote: "user.password === password",
  }));
  const slowly = async (call) => (await sleep(2000), findsDefect(...defects)(call));
  // The first process has a model server to itself, which shows when it is in the middle of a panel.
  const [own, shared] = [await startModels(slowly), await startModels(slowly)];
  const apps = [];
  for (const models of [own, shared, shared]) {
    const env = {
      ...unpaced,
      REDIS_URL: redis.url,
      GITLEAKS_PATH: toolPath("gitleaks"),
      ...models.env("anthropic", "openai"),
    };
    apps.push(await startApp(gh, { env, timeout: 180_000 }));
  }
  const [victim, survivor] = apps;
  await survivor.idle();

  const pulls = defects.map((_, index) => gh.open(risky(nameOf(index))));
  // Every webhook comes twice, to different processes.
  for (const [index, pull] of pulls.entries()) {
    await Promise.all([index, index + 1].map((turn) => tell(apps[turn % apps.length], gh, pull)));
  }
  await until(() => own.calls.length >= 3);
  await victim.stop("SIGKILL");
  const killedAt = Date.now();
  const cutOff = own.calls.filter(({ usage }) => !usage).length;
  await survivor.idle();
  const seconds = Math.round((Date.now() - killedAt) / 1000);
  await Promise.all(apps.map((app) => app.stop()));
  await redis.stop();

  const settled = pulls.filter((pull) => pull.status()?.state === "failure").length;
  const postsOn = (pull) => [summariesOn(pull), pull.reviews, pull.threads];
  const once = pulls.filter((pull) => postsOn(pull).every(({ length }) => length === 1)).length;
  const created = gh.requests.filter(({ operation }) => operation === "issues/create-comment").length;
  target("killed mid-panel", `${cutOff} model calls under way`, cutOff > 0);
  target(
    "every pull request settles",
    `${settled} of ${pullCount}, ${seconds} s after the kill`,
    settled === pullCount,
  );
  target("one summary, review and finding on each", `${once} of ${pullCount}`, once === pullCount);
  target("no comment posted twice", `${created} created`, created === pullCount);
}
