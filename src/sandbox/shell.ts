import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Execution } from "../core/sandbox.js";

interface ShellOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutSeconds: number;
  signal: AbortSignal;
  watch?: RegExp;
  /** The program and arguments that take the script. */
  shell?: string[];
  /** Where the command sees itself, if not at `cwd`. */
  inside?: string;
  /** Says which limit the command is over, if any. */
  exceeded?: (pid: number) => string | undefined;
  /** In characters. */
  mostOutput?: number;
}

const drainMs = 500;
const checkMs = 100;

/** Runs a command in a process group of its own, none of which outlives the command, its time or `signal`. */
export async function runShell(command: string, options: ShellOptions): Promise<Execution> {
  const { cwd, env, timeoutSeconds, signal, watch, inside = cwd, exceeded, mostOutput = Infinity } = options;
  signal.throwIfAborted();
  const [program = "", ...args] = [...(options.shell ?? ["/bin/sh", "-c"]), `exec 2>&1\n${command}`];
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");

  let stopped: string | undefined;
  const killGroup = () => attempt(() => child.pid && process.kill(-child.pid, "SIGKILL"));
  function stop(why: string | undefined) {
    stopped ??= why;
    if (why) killGroup();
  }

  const collected = collectOutput(watch);
  let printed = 0;
  // Only a sandbox that fails to start writes to stderr.
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      collected.add(text);
      if ((printed += text.length) > mostOutput) stop("printed too much");
    });
  }
  const drained = Promise.all([once(child.stdout, "close"), once(child.stderr, "close")]);

  const limit = setTimeout(() => stop(`did not finish in ${timeoutSeconds} s`), timeoutSeconds * 1000);
  const check = exceeded && setInterval(() => stop(attempt(() => exceeded(child.pid ?? NaN))), checkMs);
  signal.addEventListener("abort", killGroup);
  await once(child, "exit");
  signal.removeEventListener("abort", killGroup);
  clearTimeout(limit);
  clearInterval(check);
  killGroup();

  // A daemon that left the group may hold the pipe open for ever.
  await Promise.race([drained, sleep(drainMs, undefined, { ref: false })]);
  child.stdout.destroy();
  child.stderr.destroy();
  signal.throwIfAborted();

  const ending = child.signalCode ? `was killed by ${child.signalCode}` : `exited with ${child.exitCode}`;
  const { output, matches } = collected.end();
  const relative = (text: string) => text.replaceAll(`${inside}/`, "");
  return {
    passed: child.exitCode === 0 && !stopped,
    exitCode: stopped ? null : child.exitCode,
    ending: stopped ?? ending,
    output: relative(output),
    matches: matches.map(relative),
  };
}

const keptCharacters = 64_000;
/** Of a longer line, this much is kept at each end. */
const lineEnd = 4000;
const mostMatches = 5000;

const isBreak = (character: string) => /[\s"',]/.test(character);

/** Drops the words that the cut divides: half a secret is one that no scanner would know to redact. */
function joinEnds(head: string, tail: string): string {
  const from = tail.split("").findIndex(isBreak);
  return `${head.slice(0, head.split("").findLastIndex(isBreak) + 1)}[a long line is cut here]${from < 0 ? "" : tail.slice(from)}`;
}

/** Keeps the last lines of a command's output in bounded memory, and from all of it the lines that match `watch`. */
export function collectOutput(watch?: RegExp) {
  const matches: string[] = [];
  let lines = "";
  let head: string | undefined;
  let tail = "";

  function endLine(ending: string) {
    const line = head === undefined ? tail : joinEnds(head, tail);
    if (matches.length < mostMatches && watch?.test(line)) matches.push(line);
    lines += line + ending;
    [head, tail] = [undefined, ""];
  }

  return {
    add(text: string): void {
      for (const [index, part] of text.split("\n").entries()) {
        if (index > 0) endLine("\n");
        tail += part;
        if (tail.length <= 2 * lineEnd) continue;
        head ??= tail.slice(0, lineEnd);
        tail = tail.slice(-lineEnd);
      }
      if (lines.length > 2 * keptCharacters) lines = lines.slice(-keptCharacters - 1);
    },
    end(): { output: string; matches: string[] } {
      endLine("");
      const output = lines.length <= keptCharacters ? lines : lines.slice(-keptCharacters).replace(/^[^\n]*\n/, "");
      return { output, matches };
    },
  };
}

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
