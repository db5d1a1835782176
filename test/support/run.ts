import { sign } from "@octokit/webhooks-methods";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parse } from "yaml";
import { serve } from "./http.js";
import { launch, reusesProcesses } from "./product.js";
import { scratchDir } from "./scratch.js";

export const root = fileURLToPath(new URL("../..", import.meta.url));
const cli = join(root, "dist/converge.js");

/** Gives `{ code, stdout, stderr }`. Aborting `signal` kills the process outright. */
function run(args, { signal, ...options }) {
  const { exited, kill } = launch(args, options);
  signal?.addEventListener("abort", () => kill("SIGKILL"));
  return exited;
}

export const runCli = (args, options = {}) => run([cli, ...args], options);

function readOutputs(text) {
  const entries = text.matchAll(/^([^=\n]+?)(?:<<(.+)\n([^]*?)\n\2|=(.*))$/gm);
  return Object.fromEntries([...entries].map(([, name, , block, line]) => [name, block ?? line]));
}

/** Each input as a runner passes it, with the manifest's default where the workflow gives none. */
function inputVariables(manifest, inputs, token) {
  const unknown = Object.keys(inputs).find((name) => !(name in manifest.inputs));
  if (unknown) throw new Error(`action.yml has no input "${unknown}"`);
  // Installing gitleaks would reach beyond loopback.
  const given = { "install-gitleaks": false, ...inputs };
  return Object.fromEntries(
    Object.entries(manifest.inputs).map(([name, input]) => {
      const fallback = String(input.default ?? "").replace(/\$\{\{\s*(.*?)\s*\}\}/g, (_, key) =>
        key === "github.token" ? token : "",
      );
      return [`INPUT_${name.replaceAll(" ", "_").toUpperCase()}`, String(given[name] ?? fallback)];
    }),
  );
}

/** Where a workflow runs: its ref, the commit that shows its job, and whether its token can write. */
function placeOf(gh, event, { pull_request: pull, merge_group: group }) {
  if (group) return { ref: group.head_ref, sha: group.head_sha, jobSha: group.head_sha };
  const trusted = { ref: `refs/heads/${gh.defaultBranch}`, sha: gh.sha(), jobSha: pull?.head.sha ?? gh.sha() };
  if (!pull || event === "pull_request_target") return trusted;
  const readOnly = pull.head.repo.fork || pull.user.login === "dependabot[bot]";
  // The test merge commit is no place for a status, so it is a sha that this GitHub refuses.
  return { ...trusted, ref: `refs/pull/${pull.number}/merge`, sha: "1".repeat(40), readOnly };
}

/**
 * Runs the built Action as a runner would, and gives `{ code, stdout, stderr, outputs, summary }`. Meanwhile its own
 * job is a running check, unless `job` is false.
 */
export async function runAction(gh, event, payload, options = {}) {
  const {
    inputs = {},
    env,
    permissions,
    signal,
    workspace = scratchDir("workspace"),
    workflow = "Converge",
    job = "gate",
  } = options;
  // The launcher would install and build, which reaches beyond loopback.
  if (!existsSync(join(root, "dist/action.js"))) throw new Error("Run `npm run build` first.");
  const manifest = parse(readFileSync(join(root, "action.yml"), "utf8"));
  const temp = scratchDir("runner");
  function file(name, content = "") {
    writeFileSync(join(temp, name), content);
    return join(temp, name);
  }

  const { ref, sha, jobSha, readOnly } = placeOf(gh, event, payload);
  const path = ".github/workflows/converge.yml";
  const runId = gh.state.nextId();
  const check = job && gh.at(jobSha).check(job, "in_progress", { workflow, path, event, runId, newRun: true });
  const variables = {
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_ACTOR: payload.sender?.login ?? "alice",
    GITHUB_API_URL: gh.url,
    GITHUB_GRAPHQL_URL: `${gh.url}/graphql`,
    GITHUB_SERVER_URL: gh.url,
    GITHUB_REPOSITORY: gh.fullName,
    GITHUB_REPOSITORY_OWNER: gh.owner,
    GITHUB_EVENT_NAME: event,
    // Only an App's deliveries name an installation.
    GITHUB_EVENT_PATH: file("event.json", JSON.stringify({ ...payload, installation: undefined })),
    GITHUB_REF: ref,
    GITHUB_SHA: sha,
    GITHUB_WORKFLOW: workflow,
    GITHUB_WORKFLOW_REF: `${gh.fullName}/${path}@${ref}`,
    GITHUB_JOB: job || "gate",
    GITHUB_RUN_ID: String(runId),
    GITHUB_RUN_NUMBER: "1",
    GITHUB_RUN_ATTEMPT: "1",
    GITHUB_WORKSPACE: workspace,
    GITHUB_OUTPUT: file("output"),
    GITHUB_STEP_SUMMARY: file("summary"),
    GITHUB_ENV: file("env"),
    GITHUB_PATH: file("path"),
    GITHUB_STATE: file("state"),
    RUNNER_TEMP: temp,
    RUNNER_TOOL_CACHE: join(temp, "tools"),
    ...inputVariables(manifest, inputs, gh.tokenFor("actions", { permissions, readOnly })),
  };

  // The launcher imports the bundle, which one process would run only once.
  const entry = join(root, reusesProcesses ? "dist/action.js" : manifest.runs.main);
  const result = await run([entry], { cwd: workspace, env: { ...variables, ...env }, signal });
  const conclusion = result.signal ? "cancelled" : result.code ? "failure" : "success";
  if (check) Object.assign(check, { status: "completed", conclusion, completedAt: gh.state.now() });
  const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
  return {
    ...result,
    outputs: readOutputs(read(variables.GITHUB_OUTPUT)),
    summary: read(variables.GITHUB_STEP_SUMMARY),
  };
}

/** For measuring the App's own speed: the local GitHub does not limit writes. */
export const unpaced = { CONVERGE_WRITES_PER_MINUTE: "100000", CONVERGE_WRITES_PER_HOUR: "100000" };

const isIdle = (load) => load?.queued === 0 && load.running === 0;

/** Starts the App against `gh`, in the Enterprise Server layout, and waits until it answers. */
export async function startApp(gh, { env, timeout = 60_000 } = {}) {
  const { port, url, close } = await serve(() => ({}));
  await close();
  const variables = {
    APP_ID: String(gh.app.id),
    PRIVATE_KEY: gh.privateKey(),
    WEBHOOK_SECRET: "local-webhook-secret",
    HOST: "127.0.0.1",
    PORT: String(port),
    GHE_HOST: `127.0.0.1:${gh.port}`,
    GHE_PROTOCOL: "http",
    NO_SMEE_SETUP: "true",
    ...env,
  };
  const { pid, output, exited, kill, release } = launch([cli, "serve"], { env: variables, isApp: true });
  const logs = () => output.stdout + output.stderr;
  let ended;
  exited.then((result) => (ended = result));

  const health = () => fetch(`${url}/healthz`).then((response) => response.json());
  async function until(what, holds) {
    const deadline = Date.now() + timeout;
    while (!holds(await health().catch(() => undefined))) {
      if (ended) throw new Error(`The App exited (${ended.code ?? ended.signal}) before it was ${what}:\n${logs()}`);
      if (Date.now() > deadline) throw new Error(`The App was not ${what} after ${timeout} ms:\n${logs()}`);
      await sleep(25);
    }
  }

  async function deliver(event, payload, { id = randomUUID(), secret = variables.WEBHOOK_SECRET } = {}) {
    const body = JSON.stringify(payload);
    const headers = {
      "content-type": "application/json",
      "x-github-event": event,
      "x-github-delivery": id,
      "x-hub-signature-256": await sign(secret, body),
    };
    const response = await fetch(`${url}/api/github/webhooks`, { method: "POST", headers, body });
    return { status: response.status, text: await response.text() };
  }

  await until("ready", Boolean);
  return {
    url,
    pid,
    health,
    deliver,
    idle: () => until("idle", isIdle),
    get logs() {
      return logs();
    },
    stop: (signal = "SIGTERM") => kill(signal),
    /** For the end of a test: does not wait for runs under way. */
    async close() {
      const isQuiet = !ended && !variables.REDIS_URL && isIdle(await health().catch(() => undefined));
      await (isQuiet ? release() : kill("SIGKILL"));
    },
  };
}
