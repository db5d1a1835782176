import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { startRedis, startRepository, tell, until } from "../../test/app/setup.js";
import { startApp } from "../../test/support/run.js";
import { scratchDir } from "../../test/support/scratch.js";
import { toolPath } from "../../test/tools.js";
import { changeOf } from "../changes.js";
import { median, scannerEnv } from "../measure.js";

const secret = "a-secret-for-the-bench";
const yaml = (changed) =>
  Array.from({ length: 330_000 }, (_, line) => `k${line}: ${line < changed ? "x" : line % 10}\n`).join("");
const changes = {
  "adds 330,000 lines of YAML": () => ({ after: { "data/big.yml": yaml(0) } }),
  // A rewritten line counts twice towards the limit on changed lines.
  "rewrites 240,000 of them": () => ({ before: { "data/big.yml": yaml(0) }, after: { "data/big.yml": yaml(240_000) } }),
  "adds 20,000 lines to 300 files": () => changeOf(300, 67),
};

/** Times 20 deliveries a second, each of which queues a job, until `work` ends. */
async function acknowledgementsDuring(work, app, body) {
  const sender = fork(new URL("sender.ts", import.meta.url));
  await once(sender, "message");
  const deliveries = Array(60).fill({ event: "pull_request", body });
  const acks = [];
  let isOver = false;
  const working = work().finally(() => (isOver = true));
  while (!isOver) {
    const sent = new Promise((resolve) => sender.on("message", (answer) => Array.isArray(answer) && resolve(answer)));
    sender.send({ url: `${app.url}/api/github/webhooks`, secret, deliveries, gap: 50 });
    acks.push(...(await sent));
    sender.removeAllListeners("message");
  }
  sender.kill();
  await working;
  return acks;
}

/** One very large pull request on Redis, while deliveries for another come in. Needs Linux, for a thread's CPU time. */
export async function huge(target) {
  if (!toolPath("redis-server")) return target("a huge pull request", "redis-server is not installed", false);
  for (const [name, change] of Object.entries(changes)) {
    const { before, after } = change();
    const files = { ".github/converge.yml": "checks: { graceSeconds: 0 }\n", ...before };
    const [gh, redis] = [await startRepository({ files }), await startRedis()];
    const file = join(scratchDir("stretch"), "figures");
    const env = {
      ...scannerEnv,
      REDIS_URL: redis.url,
      WEBHOOK_SECRET: secret,
      STRETCH_FILE: file,
      NODE_OPTIONS: `--import ${pathToFileURL(join(import.meta.dirname, "stretch.js"))}`,
    };
    const app = await startApp(gh, { env });
    await app.idle();
    const other = gh.open();
    await tell(app, gh, other);
    await app.idle();
    const pull = gh.open({ files: after });
    const body = JSON.stringify(gh.payload("pull_request", "edited", other));

    process.kill(app.pid, "SIGUSR2");
    const results = () => app.logs.match(new RegExp(`(?<="number":${pull.number},.*"result":")\\w+`, "g")) ?? [];
    const acks = await acknowledgementsDuring(
      async () => (await tell(app, gh, pull), until(() => results().length > 0, 180_000)),
      app,
      body,
    );
    await app.idle();
    await app.stop();
    await redis.stop();

    const { longest, megabytes } = JSON.parse(readFileSync(file, "utf8"));
    const times = acks.map(({ status, ms }) => (status === 200 ? Math.round(ms) : Infinity));
    const [statuses, slowest] = [gh.statuses.filter(({ sha }) => sha === pull.head), Math.max(...times)];
    console.log(`  ${name}, with a peak of ${megabytes} MB`);
    target("one status", `${statuses.length}, after runs that ended in: ${results()}`, statuses.length === 1);
    target("no lock lost", `${app.logs.split("lock in Redis").length - 1} lost`, !app.logs.includes("lock in Redis"));
    target("the main thread never works for 100 ms on end", `${longest} ms of CPU at most`, longest < 100);
    target(
      "every acknowledgement under 100 ms",
      `${median(times)} ms at the median of ${times.length}, ${slowest} ms at most`,
      slowest < 100,
    );
  }
}
