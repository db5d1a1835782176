import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { pino } from "pino";
import { Server, type Probot } from "probot";
import { version } from "../core/version.js";
import { modelsFrom } from "../models/index.js";
import { findGitleaks } from "../oracles/secrets/install.js";
import { watchBursts } from "./bursts.js";
import { acceptAtRoot, answerProbe, boundBodies } from "./http.js";
import { probotOf } from "./installations.js";
import { openLog, problemOf, probotLog, type Log } from "./log.js";
import { openMetrics } from "./metrics.js";
import { memoryBackend } from "./queue/memory.js";
import type { Backend } from "./queue/types.js";
import { register } from "./register/index.js";
import { openRelay } from "./relay.js";
import { startRunner, type Runner } from "./runner.js";
import type { MainServices } from "./services.js";
import { appSettingsFrom, listenFailure, withDotEnv, type AppSettings } from "./settings.js";
import { startPolling, startSweeping } from "./timers.js";
import { receiveDeliveries } from "./webhooks.js";

/**
 * Starts the App, and resolves once it is listening. A webhook goes through webhooks.ts (makes jobs), queue/ (merges
 * them), runner.ts (hands them to a second thread), run-job.ts (retries) and run-pull.ts, which calls `gatePull`.
 */
export async function serve(given: NodeJS.ProcessEnv): Promise<void> {
  if (!withDotEnv(given).APP_ID) await register(given);
  const env = withDotEnv(given);
  const settings = appSettingsFrom(env);
  // On a large machine V8 lets garbage pile up to four times the live heap, and a burst of webhooks is all garbage.
  setFlagsFromString("--heap-growing-percent=50");
  const models = modelsFrom(env).available.map(({ name }) => name);
  const logOutput = pino.destination({ sync: false });
  const log = openLog(settings.logLevel, logOutput);
  // Node would print the whole error, with the body of any request that it holds.
  process.on("uncaughtException", (error) => {
    log.fatal(problemOf(error), "The App crashed.");
    process.exit(1);
  });
  const { host, port, webhookPath } = settings;
  const server = new Server({
    host,
    port,
    webhookPath,
    log: probotLog(log),
    enableStaticFiles: false,
    Probot: probotOf(settings, log),
  });
  const probot = await new Promise<Probot>((resolve, reject) => void server.load(resolve).catch(reject));

  const backend = await backendOf(settings, log);
  const pollPeriod = settings.pollSeconds * 1000;
  const services = { ...backend, log, metrics: openMetrics(), bursts: watchBursts(), pollPeriod };
  const runner = startRunner(settings, services, logOutput);
  receiveDeliveries(probot, services);
  server.addHandler((request, response) => answerProbe(request, response, services));

  const stops = [await startSweeping(services), await startPolling(services)];
  const end = exitOnce(async () => {
    for (const stop of stops) stop();
    await drain(server.stop(), services, runner, settings.drainSeconds);
  });

  try {
    const http = await server.start().catch((error: unknown) => {
      throw listenFailure(error, settings);
    });
    boundBodies(http);
    acceptAtRoot(http, settings.webhookPath);
    if (settings.relayUrl) {
      const closeRelay = await openRelay(settings.relayUrl, {
        // Probot logs and counts a delivery that it refuses.
        onDelivery: (delivery) => void probot.webhooks.verifyAndReceive(delivery).catch(() => {}),
        onLost(error) {
          log.fatal(problemOf(error), "The relay is lost.");
          end(2);
        },
      });
      stops.push(closeRelay);
    }
  } catch (error) {
    // The timers, the server, the runner's thread and Redis's connections would keep the process alive.
    setTimeout(() => process.exit(), 100);
    throw error;
  }

  services.queue.start(runner.work);
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => end(0));

  const setUp = { version, queue: settings.redisUrl ? "redis" : "memory", models, gitleaks: !!findGitleaks(env) };
  const polling = settings.pollSeconds ? `, and polls GitHub every ${settings.pollSeconds} s` : "";
  log.info(setUp, `Converge is listening on http://${host}:${port}${polling}.`);
}

async function backendOf({ redisUrl, appId }: AppSettings, log: Log): Promise<Backend> {
  const onError = (error: unknown) => log.error(problemOf(error), "The queue had a failure.");
  if (!redisUrl) return memoryBackend(onError);
  return (await import("./queue/redis.js")).redisBackend(redisUrl, `converge:${appId}`, onError);
}

/** A terminal's Ctrl-C arrives twice under npm, so a second call means nothing. */
function exitOnce(finish: () => Promise<void>): (exitCode: number) => void {
  let finishing: Promise<void> | undefined;
  return (exitCode) => void (finishing ??= finish().finally(() => process.exit(exitCode)));
}

async function drain(closed: Promise<unknown>, { queue, log }: MainServices, runner: Runner, seconds: number) {
  log.info("Finishing the runs under way.");
  const drained = Promise.race([closed, sleep(1000)]).then(() => queue.drain());
  const isDrainedIn = (ms: number) => Promise.race([drained.then(() => true), sleep(ms, false)]);
  if (await isDrainedIn(seconds * 1000)) return;
  log.warn("Cutting off the runs that are left. They will be done again.");
  runner.cutOffAll("The App is shutting down. The run will be done again.");
  await isDrainedIn(5000);
}
