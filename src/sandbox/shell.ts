import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Execution } from "../core/sandbox.js";
import { collectOutput } from "./output.js";

interface ShellOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  signal: AbortSignal;
  watch?: RegExp;
}

const drainMs = 500;

/** Runs a command in a process group of its own, none of which outlives the command, its time or `signal`. */
export async function runShell(command: string, options: ShellOptions): Promise<Execution> {
  const { cwd, env, timeoutSeconds, signal, watch } = options;
  signal.throwIfAborted();
  const script = `exec 2>&1\n${command}`;
  const child = spawn("/bin/sh", ["-c", script], { cwd, env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  await once(child, "spawn");

  const collected = collectOutput(watch);
  child.stdout.setEncoding("utf8").on("data", (text: string) => collected.add(text));
  const drained = once(child.stdout, "close");

  function killGroup() {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group has already gone.
    }
  }
  const limit = AbortSignal.timeout(timeoutSeconds * 1000);
  for (const end of [limit, signal]) end.addEventListener("abort", killGroup);
  await once(child, "exit");
  for (const end of [limit, signal]) end.removeEventListener("abort", killGroup);
  const late = limit.aborted;
  killGroup();

  // A daemon that left the group may hold the pipe open for ever.
  await Promise.race([drained, sleep(drainMs, undefined, { ref: false })]);
  child.stdout.destroy();
  signal.throwIfAborted();

  const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
  const { output, matches } = collected.end();
  const relative = (text: string) => text.replaceAll(`${cwd}/`, "");
  return {
    passed: child.exitCode === 0,
    exitCode: child.exitCode,
    ending: late ? `did not finish in ${timeoutSeconds} s` : ending,
    output: relative(output),
    matches: matches.map(relative),
  };
}
