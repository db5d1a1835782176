import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { Probot, ProbotOctokit, Server } from "probot";
import { version } from "../core/version.js";
import { Stale } from "../github/errors.js";
import { modelsFrom } from "../models/index.js";
import { findGitleaks } from "../oracles/secrets/locate.js";
import { acceptAtRoot, answerProbe, boundBodies } from "./http.js";
import { openInstallations } from "./installations.js";
import { openLog, probotLog, problemOf, type Log } from "./log.js";
import { openMetrics } from "./metrics.js";
import { memoryBackend } from "./queue/memory.js";
import { mostRuns, type Backend } from "./queue/types.js";
import { receiveDeliveries } from "./receive.js";
import { register } from "./register.js";
import { watchRush } from "./rush.js";
import type { Services } from "./services.js";
import { listenFailure, settingsFrom, withDotEnv, type Settings } from "./settings.js";
import { startSweeping } from "./sweep.js";
import { workerOf } from "./worker.js";
import { openWorlds } from "./world.js";

/** Resolves once the App is listening. It runs until the process is told to end. */
export async function serve(given: NodeJS.ProcessEnv): Promise<void> {
  const env = withDotEnv(given);
  if (!env.APP_ID) return register(env);
  const settings = settingsFrom(env);
  // On a large machine V8 lets garbage pile up to four times the live heap, and a burst of webhooks is all garbage.
  setFlagsFromString("--heap-growing-percent=50");
  const log = openLog(settings.logLevel);
  const server = serverOf(settings, log);
  const probot = await new Promise<Probot>((resolve, reject) => void server.load(resolve).catch(reject));

  const backend = await backendOf(settings, log);
  const metrics = openMetrics();
  const installations = openInstallations(probot, backend.store, metrics);
  const services = { ...backend, installations, log, metrics, rush: watchRush() };
  receiveDeliveries(probot, services);
  server.addHandler((request, response) => answerProbe(request, response, services));

  const stopSweeping = await startSweeping(services);
  const http = await server.start().catch((error: unknown) => {
    // Redis's connections would keep the process alive.
    setTimeout(() => process.exit(), 100);
    throw listenFailure(error, settings);
  });
  boundBodies(http);
  acceptAtRoot(http, settings.webhookPath);

  const shutdown = new AbortController();
  setMaxListeners(mostRuns, shutdown.signal);
  services.queue.start(workerOf(services, openWorlds(settings, services), shutdown.signal));
  onceToldToEnd(async () => {
    stopSweeping();
    await drain(server.stop(), services, shutdown, settings.drainSeconds);
  });

  const models = modelsFrom(env).available.map(({ name }) => name);
  const setUp = { version, queue: settings.redisUrl ? "redis" : "memory", models, gitleaks: !!findGitleaks(env) };
  log.info(setUp, `Converge is listening on http://${settings.host}:${settings.port}.`);
}

function serverOf({ host, port, webhookPath, webhookProxy, appId, privateKey, secret, baseUrl }: Settings, log: Log) {
  // Probot's retries would repeat a write that may have happened. The engine reads again first.
  const Octokit = ProbotOctokit.defaults((options: object) => ({
    ...options,
    retry: { enabled: false },
    throttle: { enabled: false },
  }));
  return new Server({
    ...{ host, port, webhookPath, webhookProxy },
    log: probotLog(log),
    enableStaticFiles: false,
    Probot: Probot.defaults({ appId, privateKey, secret, baseUrl, Octokit }),
  });
}

async function backendOf({ redisUrl, appId }: Settings, log: Log): Promise<Backend> {
  const onError = (error: unknown) => log.error(problemOf(error), "The queue had a failure.");
  if (!redisUrl) return memoryBackend(onError);
  return (await import("./queue/redis.js")).redisBackend(redisUrl, `converge:${appId}`, onError);
}

/** A terminal's Ctrl-C arrives twice under npm, so a second signal means nothing. */
function onceToldToEnd(finish: () => Promise<void>): void {
  let finishing: Promise<void> | undefined;
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => void (finishing ??= finish().finally(() => process.exit(0))));
  }
}

async function drain(closed: Promise<unknown>, { queue, log }: Services, shutdown: AbortController, seconds: number) {
  log.info("Finishing the runs under way.");
  const drained = Promise.race([closed, sleep(1000)]).then(() => queue.drain());
  const isDrainedIn = (ms: number) => Promise.race([drained.then(() => true), sleep(ms, false)]);
  if (await isDrainedIn(seconds * 1000)) return;
  log.warn("Cutting off the runs that are left. They will be done again.");
  // A failure that will pass, so that no pull request is told of it.
  shutdown.abort(new Stale("the App is shutting down"));
  await isDrainedIn(5000);
}
