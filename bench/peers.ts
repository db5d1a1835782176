// Opens each of a clone's 60 first-parent commits up to a sha as a pull request, and runs the built Action on it:
//   npx tsx bench/peers.ts <clone> [sha]
// GitHub answers in 100 ms, and three models that find nothing in 2 s.
import { setTimeout as sleep } from "node:timers/promises";
import { clean } from "../test/panel/script.js";
import { runGit } from "../test/support/github/git.js";
import { startGitHub } from "../test/support/github/index.js";
import { startModels } from "../test/support/models.js";
import { runAction } from "../test/support/run.js";
import { mean, measure, round } from "./measure.js";

const [clone, tip = "28a9c12"] = process.argv.slice(2);
if (!clone) throw new Error("Name a clone: npx tsx bench/peers.ts <clone> [sha]");
const commits = runGit(clone, ["log", "--first-parent", "-60", "--format=%H %P", tip]).toString().trim().split("\n");

const gh = await startGitHub({ from: clone });
const models = await startModels((call) => sleep(2000, clean(call)));
const runs = [];
for (const [headSha, baseSha] of commits.map((line) => line.split(" "))) {
  const [title, ...body] = gh.state.git.commit(headSha).message.split("\n");
  gh.state.branches.set(gh.defaultBranch, baseSha);
  // CI ended a while ago, so that no run sits out the grace period.
  gh.clockOffset = -600_000;
  const pr = gh.open({ baseSha, headSha, title, body: body.join("\n") });
  pr.check("test");
  const payload = gh.payload("pull_request", "opened", pr);
  gh.clockOffset = 0;

  // A dry run first, so that the local GitHub's own work with git is not counted as Converge's.
  gh.latency = 0;
  await runAction(gh, "pull_request", payload, {
    job: false,
    permissions: {
      metadata: "read",
      contents: "read",
      checks: "read",
      actions: "read",
      statuses: "read",
      pull_requests: "read",
    },
  });
  gh.latency = 100;
  gh.requests.length = models.calls.length = 0;

  const { result, seconds } = await measure((env) =>
    runAction(gh, "pull_request", payload, {
      job: false,
      inputs: { "pull-request": String(pr.number) },
      env: { ...env, ...models.env("anthropic", "openai", "gemini") },
    }),
  );
  if (result.code !== 0) throw new Error(`${headSha}: ${result.stdout}`);
  const tokens = (textOf) => models.calls.map(textOf).join("").length / 4;
  runs.push({
    verdict: result.outputs.verdict,
    "wall time (s)": seconds,
    "model calls": models.calls.length,
    "prompt tokens": tokens((call) => call.text),
    "with the answer schema": tokens((call) => call.text + JSON.stringify(call.schema)),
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
