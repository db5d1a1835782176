import { setTimeout as sleep } from "node:timers/promises";
import * as core from "@actions/core";
import { context } from "@actions/github";
import pLimit from "p-limit";
import { hintsOf } from "../engine/events.js";
import { gatePull, type Outcome, type Target } from "../engine/pull.js";
import { targetsOf } from "../engine/targets.js";
import type { PullWorld } from "../engine/world.js";
import { explain } from "../github/errors.js";
import { jsonReport, toJson } from "../report/json.js";
import { statusFor } from "../report/status.js";
import { renderSummary } from "../report/summary.js";
import { plainLine } from "../report/text.js";
import { actionWorld } from "./world.js";

/** No event marks the end of a grace period, so the job sits out a short one rather than leave it to the sweep. */
const shortWait = 30_000;

async function run(): Promise<void> {
  const hints = hintsOf(context.eventName, context.payload);
  if (hints.length === 0) return core.info("This event cannot change a verdict.");
  if (hasReadOnlyToken()) {
    core.setOutput("verdict", "pending");
    return core.notice(
      "Forks and Dependabot get no write access or secrets here. The workflow_run trigger judges them.",
    );
  }

  const isSweep = hints.some((hint) => hint.kind === "sweep");
  const world = await actionWorld(hints.flatMap((hint) => (hint.kind === "sweep" ? [] : (hint.head ?? [])))[0]);
  const targets = (await Promise.all(hints.map((hint) => targetsOf(hint, world)))).flat();
  if (targets.length === 0) core.info("No open pull request needs a look.");
  await pLimit(isSweep ? 4 : 1).map(targets, (target) =>
    settle(target, world, !isSweep).catch((error: unknown) =>
      core.setFailed(plainLine(`#${target.number}: ${explain(error)}`)),
    ),
  );
}

function hasReadOnlyToken(): boolean {
  const pull = context.payload.pull_request as
    { user?: { login: string }; head?: { repo?: { id?: number; full_name?: string } | null } } | undefined;
  const home = context.payload.repository?.full_name;
  const isFork = pull?.head?.repo === null || (!!home && (pull?.head?.repo?.full_name ?? home) !== home);
  return !!pull && context.eventName !== "pull_request_target" && (isFork || context.actor === "dependabot[bot]");
}

/** How long to wait before looking again, and how often at most. */
function pauseAfter(outcome: Outcome): { wait: number; most: number } | undefined {
  if (outcome.kind === "busy") return { wait: 15_000, most: 40 };
  if (outcome.kind !== "judged" || outcome.report.verdict !== "pending") return undefined;
  const wait = (outcome.lookAgainAt ?? Infinity) - Date.now();
  return wait <= shortWait ? { wait: Math.max(0, wait) + 50, most: 2 } : undefined;
}

async function settle(target: Target, world: PullWorld, mayWait: boolean): Promise<void> {
  let outcome = await gatePull(target, world);
  for (let waits = 0; mayWait; waits++) {
    const pause = pauseAfter(outcome);
    if (!pause || waits >= pause.most) break;
    await sleep(pause.wait);
    outcome = await gatePull(target, world);
  }
  await announce(target, outcome);
  const siblings = outcome.kind === "closed" ? outcome.siblings : [];
  for (const number of siblings) await announce({ number }, await gatePull({ number }, world));
}

async function announce({ number }: Target, outcome: Outcome): Promise<void> {
  if (outcome.kind === "closed") return core.info(`#${number} is closed.`);
  if (outcome.kind === "busy") return core.info(`Another run is at work on #${number}.`);
  if (outcome.kind === "yielded") {
    return core.notice(`${outcome.to} keeps the summary of #${number}. If that App is gone, delete its comment.`);
  }
  const { report, snapshot } = outcome;
  core.info(`#${number}: ${statusFor(report, snapshot.url).description}`);
  core.setOutput("verdict", report.verdict);
  core.setOutput("report", toJson(jsonReport(report)));
  if (!process.env.GITHUB_STEP_SUMMARY) return;
  const text = renderSummary(report, { url: snapshot.url, required: true, room: 65_000 });
  await core.summary.addRaw(`## [#${number}](${snapshot.url})\n\n${text}\n\n`).write();
}

await run().catch((error: unknown) => core.setFailed(plainLine(explain(error))));
