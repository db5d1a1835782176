import { setMaxListeners } from "node:events";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { Retryable } from "../github/errors.js";
import { openInstallations } from "./installations.js";
import { openLog } from "./log.js";
import { probotOf } from "./probot.js";
import { mostRuns } from "./queue/types.js";
import { connect } from "./remote.js";
import type { MainThread, RunnerThread } from "./runner.js";
import type { Services } from "./services.js";
import type { Settings } from "./settings.js";
import { workerOf } from "./worker.js";
import { openDeps } from "./deps.js";

const settings = workerData as Settings;
const locks = new Map<number, AbortController>();
const shutdown = new AbortController();
setMaxListeners(mostRuns, shutdown.signal);

// A run is cut off with a failure that will pass, so that no pull request is told of it.
const main: MainThread = connect(parentPort as MessagePort, {
  async run(id, subject) {
    const lock = new AbortController();
    locks.set(id, lock);
    await work({ subject, takeReasons: () => main.takeReasons(id), lost: lock.signal }).finally(() => locks.delete(id));
  },
  cutOff: (id, why) => locks.get(id)?.abort(new Retryable(why)),
  cutOffAll: (why) => shutdown.abort(new Retryable(why)),
} satisfies RunnerThread);

const { queue, store, metrics, rush } = main;
const log = openLog(settings.logLevel, { write: (line) => main.logOutput.write(line) });
const Probot = probotOf(settings, log);
const installations = openInstallations(new Probot(), store, metrics, settings.writeLimits);
const services: Services = { queue, store, metrics, rush, log, installations, pollPeriod: settings.pollSeconds * 1000 };
const work = workerOf(services, openDeps(settings, services), shutdown.signal);
