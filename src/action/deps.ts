import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import * as core from "@actions/core";
import { context, getOctokit } from "@actions/github";
import { ConvergeError, messageOf } from "../core/errors.js";
import { unconfinedVariable } from "../core/sandbox.js";
import { isBot } from "../core/snapshot.js";
import type { PullDeps } from "../engine/deps.js";
import { githubOf } from "../github/client.js";
import { modelsFrom } from "../models/index.js";
import { variable, vendors } from "../models/vendors.js";
import type { Confiner } from "../sandbox/probe.js";
import { plainLine } from "../text/escape.js";

const workspace = process.env.GITHUB_WORKSPACE ?? ".";

const warn = (message: string) => core.warning(plainLine(message));

/** `head` is the commit that the event is about, which is the one that any SARIF file describes. */
export async function actionDeps(head: string | undefined): Promise<PullDeps> {
  const token = core.getInput("github-token") || process.env.GITHUB_TOKEN;
  if (!token) throw new ConvergeError("The input github-token is empty. Leave it out to use the workflow's own token.");
  const keys = vendors.map(({ vendor }) => [variable(vendor, "API_KEY"), core.getInput(`${vendor}-api-key`)] as const);
  const env = { ...process.env, ...Object.fromEntries(keys.filter(([, key]) => key)) };
  if (isOn("allow-unconfined", false)) env[unconfinedVariable] = "true";

  let installing: Promise<unknown> | undefined;
  const install = () =>
    import("../oracles/secrets/install.js")
      .then(({ installGitleaks }) => installGitleaks(env))
      .catch((error: unknown) => warn(messageOf(error)));
  let confiner: Promise<Confiner> | undefined;
  const findConfiner = () =>
    (confiner ??= import("./bubblewrap.js").then(({ setUpSandbox }) => setUpSandbox(env, warn)));
  const checkOut = async (sha: string) => (await import("./checkout.js")).checkOut(workspace, sha, env, findConfiner);

  return {
    github: githubOf(getOctokit(token), context.repo.owner, context.repo.repo),
    models: modelsFrom(env),
    env,
    now: Date.now,
    progress: (step) => core.info(plainLine(step)),
    warn,
    retry: { tries: 4, pause: 500, longestWait: 10 * 60_000 },
    pushesStartCi: token !== (core.getInput("workflow-token") || token),
    yieldsTo: (login) => isBot(login) && login !== "github-actions[bot]",
    ownJob: { workflow: context.workflow, job: context.job, runId: context.runId },
    requireOwnerConfig: isOn("require-owner-config", false),
    sarif: await readSarif(head),
    checkOut: isOn("run-commands", false) ? checkOut : undefined,
    beforeScan: isOn("install-gitleaks", true) ? async () => void (await (installing ??= install())) : undefined,
  };
}

async function readSarif(head: string | undefined): Promise<PullDeps["sarif"]> {
  const paths = core
    .getInput("sarif")
    .split(/[\n,]/)
    .map((path) => path.trim())
    .filter(Boolean);
  if (!head || paths.length === 0) return undefined;
  const { parseSarif } = await import("./engine.js");
  const logs = paths.map(async (path) => {
    try {
      return parseSarif(await readFile(resolve(workspace, path), "utf8"), workspace);
    } catch (error) {
      throw new ConvergeError(`Could not read the SARIF file ${path}: ${messageOf(error)}`);
    }
  });
  return { head, reports: (await Promise.all(logs)).flat() };
}

export function isOn(name: string, fallback: boolean): boolean {
  const value = core.getInput(name).toLowerCase() || String(fallback);
  if (value !== "true" && value !== "false") throw new ConvergeError(`The input ${name} must be true or false.`);
  return value === "true";
}

/** The pull request whose concurrency group the job is in. */
export function pullInput(): number | undefined {
  const value = core.getInput("pull-request");
  if (!/^([1-9]\d{0,9})?$/.test(value))
    throw new ConvergeError("The input pull-request must be a pull request's number.");
  return Number(value) || undefined;
}
