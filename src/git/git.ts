import { execFile } from "node:child_process";
import { ConvergeError } from "../core/errors.js";

interface GitOptions {
  input?: string;
  env?: NodeJS.ProcessEnv;
  /** Exit codes, besides 0, that are an answer and not a failure. */
  accept?: number[];
}

const mostOutput = 256 * 1024 * 1024;

export function gitBytes(dir: string, args: string[], { input, env, accept = [] }: GitOptions = {}): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const options = { encoding: "buffer", maxBuffer: mostOutput, env: { ...process.env, ...env } } as const;
    const child = execFile("git", ["-C", dir, ...args], options, (error, stdout, stderr) => {
      if (!error || accept.includes(Number(error.code))) resolve(stdout);
      else if (error.code === "ENOENT") reject(new ConvergeError("git was not found. Install it and put it on PATH."));
      else reject(new ConvergeError(`git ${args[0]} failed: ${stderr.toString().trim() || error.message}`));
    });
    // A git that fails closes its input early; the exit code tells that story.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

export async function git(dir: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString();
}
