// Runs the built product again and again in one process, since starting Node and compiling the bundle costs several times
// what a run does. As in a process of its own, a run is over when nothing is left for the event loop.
import { pathToFileURL } from "node:url";

const { exit } = process;
const { setTimeout } = globalThis;
const timers = [];
let runs = 0;
let endMark;

globalThis.setTimeout = (...args) => timers[timers.push(setTimeout(...args)) - 1];

function start(run) {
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
  process.channel.ref();
  process.send({ code });
}

/** Has the App shut down in order, short of ending the process. */
function stop() {
  process.exit = (code) => {
    // Its retries and wake-ups must not run during the next test.
    timers.splice(0).forEach(clearTimeout);
    end(code);
  };
  process.emit("SIGTERM");
}

process.on("message", (message) => (message === "stop" ? stop() : start(message)));
process.on("disconnect", () => exit());
