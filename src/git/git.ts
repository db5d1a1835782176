import { execFile } from "node:child_process";
import { ConvergeError } from "../core/errors.js";

export interface GitOptions {
  input?: string | Buffer;
  env?: NodeJS.ProcessEnv;
  /** Settings that override the user's. */
  config?: Record<string, string | number | boolean>;
  /** Exit codes, besides 0, that are an answer and not a failure. */
  accept?: number[];
  /** Stops git once it has printed this much, and gives what there is. */
  firstBytes?: number;
}

const mostOutput = 256 * 1024 * 1024;

/** A push sends the stored commits, whatever replacements and grafts show in their place here. */
const fixedEnv = { GIT_NO_REPLACE_OBJECTS: "1", GIT_GRAFT_FILE: "", GIT_DIFF_OPTS: undefined };

export function gitBytes(dir: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const { input, env, config = {}, accept = [], firstBytes } = options;
  const settings = Object.entries(config).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  return new Promise((resolve, reject) => {
    const child = execFile(
      "git",
      ["-C", dir, ...settings, ...args],
      { encoding: "buffer", maxBuffer: firstBytes ?? mostOutput, env: { ...process.env, ...fixedEnv, ...env } },
      (error, stdout, stderr) => {
        if (!error || accept.includes(Number(error.code)) || stdout.length === firstBytes) resolve(stdout);
        else if (error.code === "ENOENT")
          reject(new ConvergeError("git was not found. Install it and put it on PATH."));
        else reject(new ConvergeError(`git ${args[0]} failed: ${stderr.toString().trim() || error.message}`));
      },
    );
    // A git that fails closes its input early; the exit code reports the failure.
    child.stdin?.on("error", () => undefined).end(input);
  });
}

export async function git(dir: string, args: string[], options?: GitOptions): Promise<string> {
  return (await gitBytes(dir, args, options)).toString();
}

/** The entries of git's output, which `-z` ends with NUL. */
export const records = (output: string, end = "\0"): string[] => output.split(end).filter(Boolean);
