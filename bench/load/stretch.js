// Loaded into the App. From SIGUSR2 on, it notes the most CPU time that the main thread spends between two timers.
// Unlike wall time, that does not depend on what else the machine is doing.
import { readFileSync, writeFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const cpuMs = () => Number(readFileSync(`/proc/self/task/${process.pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;

function watch() {
  let [last, longest] = [cpuMs(), 0];
  setInterval(() => {
    const now = cpuMs();
    [last, longest] = [now, Math.max(longest, Math.round(now - last))];
  }, 2).unref();
  process.on("exit", () => {
    const megabytes = Math.round(process.resourceUsage().maxRSS / 1024);
    writeFileSync(process.env.STRETCH_FILE, JSON.stringify({ longest, megabytes }));
  });
}

if (isMainThread) process.once("SIGUSR2", watch);
