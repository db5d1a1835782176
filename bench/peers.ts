// Opens each of a clone's first-parent commits up to a sha as a pull request, and runs the built Action on it:
//   npx tsx bench/peers.ts <clone> [sha] [--commits 60] [--timeline]
// GitHub answers in 100 ms, and three models that find nothing in 2 s.
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { clean } from "../test/panel/script.js";
import { runGit } from "../test/support/github/git.js";
import { startGitHub } from "../test/support/github/index.js";
import { startModels } from "../test/support/models.js";
import { runAction } from "../test/support/run.js";
import { mean, measure, promptTokens, round } from "./measure.js";

const { values: options, positionals } = parseArgs({
  options: { commits: { type: "string", default: "60" }, timeline: { type: "boolean" } },
  allowPositionals: true,
});
const [clone, tip = "28a9c12"] = positionals;
if (!clone) throw new Error("Name a clone: npx tsx bench/peers.ts <clone> [sha] [--commits 60] [--timeline]");
const log = runGit(clone, ["log", "--first-parent", `-${options.commits}`, "--format=%H %P", tip]);
const commits = log.toString().trim().split("\n");

const gh = await startGitHub({ from: clone });
let modelLatency = 0;
const models = await startModels(async (call) => {
  call.at = Date.now();
  await sleep(modelLatency);
  call.end = Date.now();
  return clean(call);
});

/** A new pull request whose CI has passed, on a GitHub that shows nothing of any earlier run. */
async function runOn(baseSha, headSha, latency) {
  gh.pulls.at(-1)?.close();
  gh.statuses.length = 0;
  const [title, ...body] = gh.state.git.commit(headSha).message.split("\n");
  gh.state.branches.set(gh.defaultBranch, baseSha);
  // CI ended a while ago, so that no run sits out the grace period.
  gh.clockOffset = -600_000;
  const pr = gh.open({ baseSha, headSha, title, body: body.join("\n") });
  pr.check("test");
  const payload = gh.payload("pull_request", "opened", pr);
  gh.clockOffset = 0;

  [gh.latency, modelLatency] = [latency.github, latency.models];
  gh.requests.length = models.calls.length = 0;
  const start = Date.now();
  const { result, ...used } = await measure((env) =>
    runAction(gh, "pull_request", payload, {
      job: false,
      inputs: { "pull-request": String(pr.number) },
      env: { ...env, ...models.env("anthropic", "openai", "gemini") },
    }),
  );
  if (result.code !== 0) throw new Error(`${headSha}: ${result.stdout}`);
  return { ...used, start, verdict: result.outputs.verdict };
}

/** The seconds in which at least one call was under way. The calls are in the order in which they began. */
function modelWait(calls) {
  let [total, until] = [0, 0];
  for (const { at, end } of calls) {
    total += Math.max(0, end - Math.max(at, until));
    until = Math.max(until, end);
  }
  return total / 1000;
}

function printTimeline(sha, { start, seconds }) {
  const nameOf = ({ operation, body }) => /^query (\w+)/.exec(body?.query)?.[1] ?? operation;
  const events = [
    ...gh.requests.map((request) => [request.at - start, nameOf(request)]),
    ...models.calls.map(({ at, end, vendor }) => [at - start, `${vendor}, until ${end - start}`]),
    [Math.round(seconds * 1000), "exit"],
  ];
  const lines = events.sort(([a], [b]) => a - b).map(([ms, what]) => `${String(ms).padStart(6)} ${what}`);
  console.log([sha, ...lines].join("\n"));
}

const runs = [];
for (const [headSha, baseSha] of commits.map((line) => line.split(" "))) {
  // The local GitHub keeps what git tells it, so after a first run its own work is not counted as Converge's.
  // Converge gains nothing from it: each run has a new process, home folder, temporary folder and tool cache.
  await runOn(baseSha, headSha, { github: 0, models: 0 });
  const run = await runOn(baseSha, headSha, { github: 100, models: 2000 });
  if (options.timeline) printTimeline(headSha, run);
  runs.push({
    verdict: run.verdict,
    "wall time (s)": run.seconds,
    "not waiting for a model (s)": run.seconds - modelWait(models.calls),
    "CPU (s)": run.cpuSeconds,
    "read by a model": Number(models.calls.length > 0),
    "model calls": models.calls.length,
    "prompt tokens": promptTokens(models.calls),
    "GitHub requests": gh.requests.length,
  });
}
await Promise.all([gh.close(), models.close()]);

const columns = Object.keys(runs[0]).slice(1);
console.table([Object.fromEntries(columns.map((name) => [name, round(mean(runs.map((run) => run[name])))]))]);
const verdicts = runs.map(({ verdict }) => verdict);
console.log(
  [...new Set(verdicts)].map((each) => `${verdicts.filter((verdict) => verdict === each).length} ${each}`).join(", "),
);
