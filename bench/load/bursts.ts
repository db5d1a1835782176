import { execFile, fork } from "node:child_process";
import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { startRepository, summariesOn } from "../../test/app/setup.js";
import { startApp, unpaced } from "../../test/support/run.js";
import { toolPath } from "../../test/tools.js";

const [rounds, pullCount, seconds] = [10, 200, 10];
const secret = "a-secret-for-the-bench";
const endings = [
  { result: "success", status: "success" },
  { result: "success", status: "success" },
  { result: "failure", status: "failure" },
  { result: "in_progress", status: "pending" },
];

/** Ten events for a push. The last one decides the status, so a lost event shows as a wrong status. */
function eventsOf(pull, { result }) {
  const job = (name, state, action) => ({ event: "check_run", action, happen: () => pull.check(name, state) });
  const own = (action) => ({ event: "pull_request", action, happen: () => pull });
  const jobs = ["build", "lint", "types", "test"];
  return [
    own("synchronize"),
    ...jobs.map((name) => job(name, "in_progress", "created")),
    own("edited"),
    ...jobs.slice(0, -1).map((name) => job(name, "success", "completed")),
    job("test", result, result === "in_progress" ? "created" : "completed"),
  ];
}

/** In MB: the App alone, and with the scanners that it is running. */
async function memoryOf(pid) {
  const { stdout } = await promisify(execFile)("ps", ["-A", "-o", "pid=,ppid=,rss=,args="]);
  const rows = stdout.split("\n").map((line) => line.trim().split(/\s+/));
  const sum = (chosen) => chosen.reduce((total, [, , rss]) => total + Number(rss) / 1024, 0);
  const alone = sum(rows.filter(([id]) => Number(id) === pid));
  // Between fork and exec, a child shows the App's own pages and command line.
  return { alone, all: alone + sum(rows.filter((row) => Number(row[1]) === pid && row.at(-1) !== "serve")) };
}

async function burst(gh, app, sender, pulls, round) {
  const endingOf = (index) => endings[(index + round) % endings.length];
  for (const pull of pulls) {
    const name = `widget${pull.number}`;
    pull.push({ [`src/${name}.js`]: `export const ${name} = ${round};\n` });
    await setImmediate();
  }
  const scripts = pulls.map((pull, index) => eventsOf(pull, endingOf(index)));
  const events = scripts[0].flatMap((_, step) => scripts.map((script) => script[step]));

  // Payloads are slow to make, so the events are rehearsed, and then undone.
  const suites = gh.state.suites.length;
  const deliveries = [];
  for (const { event, action, happen } of events) {
    deliveries.push({ event, body: JSON.stringify(gh.payload(event, action, happen())) });
    await setImmediate();
  }
  gh.state.suites.length = suites;

  const gap = (seconds * 1000) / events.length;
  gh.requests.length = 0;
  sender.send({ url: `${app.url}/api/github/webhooks`, secret, deliveries, gap });
  const [start] = await once(sender, "message");
  let happened = 0;
  function catchUp() {
    while (happened < events.length && start + happened * gap <= Date.now() + 1) events[happened++].happen();
  }
  const stopCatchingUp = gh.intercept(catchUp);
  const [acks] = await once(sender, "message");
  catchUp();
  stopCatchingUp();
  await app.idle();

  const [times, starts] = [acks.map(({ ms }) => ms).sort((a, b) => a - b), acks.map(({ start }) => start)];
  const isRight = (pull, index) => pull.status()?.state === endingOf(index).status && summariesOn(pull).length === 1;
  return {
    acknowledged: acks.filter(({ status }) => status === 200).length,
    sentSeconds: +((Math.max(...starts) - Math.min(...starts)) / 1000).toFixed(1),
    p50: Math.round(times[times.length / 2]),
    p99: Math.round(times[Math.ceil(times.length * 0.99) - 1]),
    settledSeconds: Math.round((Date.now() - start) / 1000),
    right: pulls.filter(isRight).length,
    requests: gh.requests.length,
    mb: Math.round((await memoryOf(app.pid)).alone),
  };
}

/** Ten bursts of 2,000 webhooks over 200 pull requests, each burst after a push to every one of them. */
export async function bursts(target) {
  const gh = await startRepository({ latency: 100 });
  const gitleaks = toolPath("gitleaks");
  const app = await startApp(gh, {
    env: { ...unpaced, WEBHOOK_SECRET: secret, GITLEAKS_PATH: gitleaks },
    timeout: 300_000,
  });
  await app.idle();
  const pulls = Array.from({ length: pullCount }, () => gh.open());
  const sender = fork(new URL("sender.ts", import.meta.url));
  await once(sender, "message");

  const samples = [];
  const sampling = setInterval(() => void memoryOf(app.pid).then((sample) => samples.push(sample)), 250);
  const results = [];
  for (let round = 0; round < rounds; round++) {
    results.push(await burst(gh, app, sender, pulls, round));
    console.log(`  ${JSON.stringify(results.at(-1))}`);
  }
  clearInterval(sampling);
  sender.kill();
  await app.stop();

  const all = (key) => results.map((result) => result[key]);
  const sum = (values) => values.reduce((a, b) => a + b);
  const peak = (key) => Math.round(Math.max(...samples.map((sample) => sample[key])));
  const [acknowledged, right, p99] = [sum(all("acknowledged")), sum(all("right")), Math.max(...all("p99"))];
  const [early, late] = [all("mb").slice(1, 4), all("mb").slice(-3)].map((three) => Math.round(sum(three) / 3));
  const memory = `${peak("all")} MB with its scanners (${gitleaks ? "" : "no "}gitleaks), ${peak("alone")} MB alone`;
  target("all acknowledged", `${acknowledged} of ${rounds * pullCount * 10}`, acknowledged === rounds * pullCount * 10);
  target("every status right", `${right} of ${rounds * pullCount}`, right === rounds * pullCount);
  target("p99 acknowledgement under 100 ms", `${p99} ms in the worst burst`, p99 < 100);
  target("peak memory under 400 MB", memory, peak("all") < 400);
  target("memory flat within 10%", `${early} MB after bursts 2-4, ${late} MB after 8-10`, late <= early * 1.1);
}
