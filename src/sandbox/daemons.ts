import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Every process that a command starts inherits this variable. Its value is the sandbox's folder. */
export const sandboxVariable = "CONVERGE_SANDBOX";

/** A process can end at any moment, and another user's cannot be read. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function statOf(pid: string) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
    .replace(/^[^]*\) /, "")
    .split(" ");
  return { hasTerminal: fields[4] !== "0", started: Number(fields[19]) };
}

function daemonsFromProc(scratch: string): string[] {
  const since = statOf("self").started;
  const isOurs = (pid: string) => {
    const { hasTerminal, started } = statOf(pid);
    if (started < since) return false;
    if (readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(`${sandboxVariable}=${scratch}`)) return true;
    // Some daemons clear their variables. A person who looks around in the copy does so from a terminal.
    return !hasTerminal && readlinkSync(`/proc/${pid}/cwd`).startsWith(`${scratch}/`);
  };
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && attempt(() => isOurs(pid)));
}

function daemonsFromPs(scratch: string): string[] {
  const { stdout } = spawnSync("ps", ["-xEww", "-o", "pid=,command="], { encoding: "utf8", maxBuffer: 2 ** 26 });
  const matching = stdout.split("\n").filter((line) => `${line} `.includes(` ${sandboxVariable}=${scratch} `));
  return matching.map((line) => String(parseInt(line)));
}

/** Kills what left its command's process group. It is synchronous, as it also runs while Converge exits. */
export function killDaemons(scratch: string): void {
  // One may start another between the listing and the kill.
  for (let pass = 0; pass < 3; pass++) {
    const pids = attempt(() => (process.platform === "linux" ? daemonsFromProc : daemonsFromPs)(scratch)) ?? [];
    if (pids.length === 0) return;
    for (const pid of pids) attempt(() => process.kill(Number(pid), "SIGKILL"));
  }
}
