import { startRepository, tell, until } from "../../test/app/setup.js";
import { startApp, unpaced } from "../../test/support/run.js";

const jobs = Array.from({ length: 20 }, (_, index) => `job ${index + 1}`);

const layouts = {
  "one workflow": { workflowOf: () => "CI" },
  "four workflows, all jobs required": { workflowOf: (index) => `CI ${index % 4}`, required: true },
  "twenty workflows, from a fork": { workflowOf: (index) => `CI ${index}`, fork: true },
};

/** Jobs start together. Each ends only once the App is idle again, so that no two endings merge into one run. */
async function push({ workflowOf, required = false, fork = false }) {
  const gh = await startRepository({ latency: 100, files: { ".github/workflows/ci.yml": "on: pull_request\n" } });
  if (required) gh.protect({ checks: jobs });
  const app = await startApp(gh, { env: unpaced });
  const send = (event, action, subject) => app.deliver(event, gh.payload(event, action, subject));
  const pull = gh.open({ fork });
  pull.check(jobs[0], "success", { workflow: workflowOf(0) });
  await app.idle();
  await tell(app, gh, pull);
  await app.idle();

  gh.requests.length = 0;
  pull.push({ "docs/more.md": "More.\n" });
  await tell(app, gh, pull, "synchronize");
  await app.idle();

  const report = (index, result) => pull.check(jobs[index], result, { workflow: workflowOf(index) });
  const started = jobs.map((_, index) => report(index, "queued"));
  const runs = [...new Map(started.map((check) => [check.suiteId, check])).values()];
  await Promise.all(runs.map((check) => send("workflow_run", "requested", check)));
  await Promise.all(started.map((check) => send("check_run", "created", check)));
  await app.idle();
  jobs.forEach((_, index) => report(index, "in_progress"));
  await Promise.all(runs.map((check) => send("workflow_run", "in_progress", check)));
  await app.idle();

  for (const index of jobs.keys()) {
    const check = report(index, "success");
    await send("check_run", "completed", check);
    await app.idle();
    if (!runs.includes(check)) continue;
    await Promise.all(["check_suite", "workflow_run"].map((event) => send(event, "completed", check)));
    await app.idle();
  }
  await until(() => pull.status().state !== "pending");
  await app.idle();
  await app.stop();
  return { requests: gh.requests.length, writes: gh.writes().length, status: pull.status().state };
}

/** What a push with 20 CI jobs costs, from the push to the green status. */
export async function ci(target) {
  for (const [name, layout] of Object.entries(layouts)) {
    const { requests, writes, status } = await push(layout);
    const figure = `${requests} requests, ${writes} of them writes, ending in ${status}`;
    target(`at most 30 requests (${name})`, figure, requests <= 30 && status === "success");
  }
}
