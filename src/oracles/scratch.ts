import { execFile, type ExecFileException } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";

export const scanSeconds = 60;

interface ScratchScan {
  program: string;
  args: string[];
  /** Text by file name. The names are ours: a change never chooses one, so it cannot plant a config or leave the folder. */
  files: Map<string, string>;
  /** The exit code with which the program says that it found something. */
  foundCode: number;
}

const exitSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const folders = new Set<string>();
const remove = (folder: string) => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });

/** The folders may hold secrets, so they go even when the process is told to end. */
const removeAll = () => folders.forEach(remove);

function onSignal(signal: NodeJS.Signals): void {
  // Another listener means an orderly shutdown, which lets the scan finish or exits.
  if (process.listenerCount(signal) > 1) return;
  removeAll();
  process.off(signal, onSignal).kill(process.pid, signal);
}

function listenForExit(method: "on" | "off"): void {
  process[method]("exit", removeAll);
  for (const signal of exitSignals) process[method](signal, onSignal);
}

/** Runs a scanner in a private folder that holds only `files`, with none of our environment. Gives what it printed. */
export async function scanInScratch(scan: ScratchScan): Promise<string> {
  if (folders.size === 0) listenForExit("on");
  const folder = mkdtempSync(join(tmpdir(), "converge-scan-"));
  folders.add(folder);
  try {
    for (const [name, text] of scan.files) writeFileSync(join(folder, name), text);
    return await run(scan, folder);
  } finally {
    remove(folder);
    folders.delete(folder);
    if (folders.size === 0) listenForExit("off");
  }
}

function run({ program, args, foundCode }: ScratchScan, cwd: string): Promise<string> {
  const { PATH, SystemRoot } = process.env;
  const limits = { timeout: scanSeconds * 1000, killSignal: "SIGKILL", maxBuffer: 2 ** 28 } as const;
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env: { PATH, SystemRoot }, ...limits }, (error, stdout, stderr) => {
      if (!error || (error.code === foundCode && stdout)) resolve(stdout);
      else reject(new Error(causeOf(error, stderr)));
    });
  });
}

function causeOf(error: ExecFileException, stderr: string): string {
  if (error.killed) return `it took more than ${scanSeconds} s`;
  if (typeof error.code === "string") return error.message;
  const complaint = /^(?:\S+ (?:FTL|ERR)|\w*Error:|panic:) (.*)/m.exec(stripVTControlCharacters(stderr))?.[1];
  return complaint?.replace(/\. .*/, "") ?? `it ended with ${error.signal ?? `code ${error.code}`}`;
}
