// Runs the built product again and again in one process, since starting Node and compiling the bundle costs several times
// what a run does. As in a process of its own, a run is over when nothing is left for the event loop.
import { syncBuiltinESMExports } from "node:module";
import { pathToFileURL } from "node:url";
import threads from "node:worker_threads";

const { exit } = process;
const { setTimeout } = globalThis;
const timers = [];
let runs = 0;
let endMark, runnerPort;

globalThis.setTimeout = (...args) => timers[timers.push(setTimeout(...args)) - 1];

/** A new thread would load the engine again, so the App's runner gets a message channel within this one. */
function keepRunnerInThread() {
  // It is the first thread that the App starts.
  const { Worker } = threads;
  threads.Worker = function (url, options) {
    threads.Worker = Worker;
    const { port1, port2 } = new MessageChannel();
    Object.assign(threads, { parentPort: port2, workerData: structuredClone(options.workerData) });
    syncBuiltinESMExports();
    void import(`${url}?${runs}`);
    return (runnerPort = port1);
  };
  syncBuiltinESMExports();
}

function start(run) {
  if (run.isApp) keepRunnerInThread();
  endMark = run.endMark;
  for (const name of Object.keys(process.env)) delete process.env[name];
  Object.assign(process.env, run.env);
  process.chdir(run.cwd);
  process.argv = [process.execPath, ...run.args];
  process.channel.unref();
  process.once("beforeExit", end);
  // The query makes Node run the entry point again. The chunks that it imports stay loaded.
  void import(`${pathToFileURL(run.args[0])}?${runs++}`);
}

function end(code) {
  Object.assign(process, { exit, exitCode: undefined });
  for (const event of ["beforeExit", "uncaughtException", "SIGTERM", "SIGINT"]) process.removeAllListeners(event);
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error").write(endMark);
  // The folder that it ran in will be removed.
  process.chdir(import.meta.dirname);
  process.channel.ref();
  process.send({ code });
}

/** Has the App shut down in order, short of ending the process. */
function stop() {
  process.exit = (code) => {
    // Its retries and wake-ups must not run during the next test.
    timers.splice(0).forEach(clearTimeout);
    runnerPort.close();
    end(code);
  };
  process.emit("SIGTERM");
}

process.on("message", (message) => (message === "stop" ? stop() : start(message)));
process.on("disconnect", () => exit());
