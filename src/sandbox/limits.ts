import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { totalmem } from "node:os";

export interface Limits {
  memoryMiB: number;
  processes: number;
  fileMiB: number;
  diskMiB: number;
  outputMiB: number;
}

export const mebibyte = 2 ** 20;

/** Wide enough for a whole test suite, which a fix has to pass. */
export const defaultLimits: Limits = {
  memoryMiB: Math.round(totalmem() / mebibyte / 2),
  processes: 1024,
  fileMiB: 1024,
  diskMiB: 8192,
  outputMiB: 64,
};

/**
 * Runs the script in `$0` under the limits that the kernel keeps. `ulimit -v` is not among them, as Node and WebAssembly
 * reserve far more than they use. The outer shell stays, to be the first process of bubblewrap's namespace.
 */
export const limitedShell = ({ fileMiB }: Limits): string[] => [
  "/bin/sh",
  "-c",
  `ulimit -c 0; ulimit -f ${(fileMiB * mebibyte) / 512}; /bin/sh -c "$0"; exit $?`,
];

interface Usage {
  pid: number;
  parent: number;
  group: number;
  kib: number;
}

function usageFromProc(pid: string): Usage[] {
  try {
    const status = readFileSync(`/proc/${pid}/status`, "utf8");
    const field = (name: string) => Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(status)?.[1] ?? 0);
    const kib = field("RssAnon") + field("RssShmem") + field("VmSwap");
    return [{ pid: Number(pid), parent: field("PPid"), group: field("NSpgid"), kib }];
  } catch {
    // It has ended.
    return [];
  }
}

function everyProcess(): Usage[] {
  if (process.platform === "linux") return readdirSync("/proc").filter(Number).flatMap(usageFromProc);
  const { stdout } = spawnSync("ps", ["-A", "-o", "pid=,ppid=,pgid=,rss="], { encoding: "utf8" });
  return stdout.split("\n").map((line) => {
    const [pid = 0, parent = 0, group = 0, kib = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, group, kib };
  });
}

/**
 * Gives a function that says which limit the command with this `pid` is over, if any. These are measured, because
 * the kernel's own are for one process, spare root, or need a cgroup that an ordinary user does not have.
 */
export function limitCheck(limits: Limits, folder: string): (pid: number) => string | undefined {
  const freeMiB = () => {
    const { bavail, bsize } = statfsSync(folder);
    return (bavail * bsize) / mebibyte;
  };
  const freeAtStart = freeMiB();
  return (pid) => {
    const all = everyProcess();
    const ours = new Set(all.filter(({ group }) => group === pid));
    for (const member of ours) {
      for (const other of all) if (other.parent === member.pid) ours.add(other);
      if (ours.size > limits.processes) return `started more than ${limits.processes} processes`;
    }
    const kib = [...ours].reduce((sum, { kib }) => sum + kib, 0);
    if (kib > limits.memoryMiB * 1024) return `used more than ${limits.memoryMiB} MiB of memory`;
    return freeAtStart - freeMiB() > limits.diskMiB ? `wrote more than ${limits.diskMiB} MiB` : undefined;
  };
}
