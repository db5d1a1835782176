import { setMaxListeners } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { Retryable } from "../github/errors.js";
import { openInstallations, probotOf } from "./installations.js";
import { openLog } from "./log.js";
import { mostRuns } from "./queue/types.js";
import { openJobRunner } from "./run-job.js";
import type { MainThread, RunnerThread } from "./runner.js";
import type { AppSettings } from "./settings.js";
import { connectThreads } from "./thread-rpc.js";

// The second thread, which runner.ts starts. It passes each job to run-job.ts.

const settings = workerData as AppSettings;
const locks = new Map<number, AbortController>();
const shutdown = new AbortController();
setMaxListeners(mostRuns, shutdown.signal);

// A run is cut off with a retryable failure, so that no error is posted on its pull request.
const main: MainThread = connectThreads(parentPort as MessagePort, {
  async run(id, subject) {
    const lock = new AbortController();
    locks.set(id, lock);
    const takeReasons = () => main.takeReasons(id);
    await runJob({ subject, takeReasons, lost: lock.signal }).finally(() => locks.delete(id));
  },
  cutOff: (id, why) => locks.get(id)?.abort(new Retryable(why)),
  cutOffAll: (why) => shutdown.abort(new Retryable(why)),
} satisfies RunnerThread);

const { queue, store, metrics, bursts } = main;
const log = openLog(settings.logLevel, { write: (line) => main.logOutput.write(line) });
const Probot = probotOf(settings, log);
const installations = openInstallations(new Probot(), store, metrics, settings.writeLimits);
const pollPeriod = settings.pollSeconds * 1000;
const services = { queue, store, metrics, bursts, log, installations, pollPeriod };
const runJob = openJobRunner(settings, services, shutdown.signal);
