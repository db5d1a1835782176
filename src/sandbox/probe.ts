import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";
import { unconfinedVariable } from "../core/sandbox.js";
import { isolation } from "./bubblewrap.js";
import { removeFolder } from "./paths.js";

export const allowsUnconfined = (env: NodeJS.ProcessEnv): boolean =>
  /^(1|true)$/i.test(env[unconfinedVariable]?.trim() ?? "");

/** What this machine can confine code with. */
export type Confiner =
  | { kind: "bubblewrap"; program: string; hasOverlay: boolean }
  | { kind: "seatbelt"; program: string }
  | { kind: "none"; cause: "platform" | "missing" | "refused"; why: string };

const none = (cause: "platform" | "missing" | "refused", what: string, fix: string): Confiner => ({
  kind: "none",
  cause,
  why: `${what}. ${fix}. To run model-written code without a sandbox, set ${unconfinedVariable}=true.`,
});

/** The first line of the program's complaint, or nothing if it worked. */
const failureOf = (program: string, args: string[]) =>
  new Promise<string | undefined>((resolve) =>
    execFile(program, args, { env: {}, timeout: 20_000 }, (error, _, stderr) =>
      resolve(error ? stderr.trim().split("\n")[0] || `it ended with ${error.code ?? error.signal}` : undefined),
    ),
  );

/** Starts an empty sandbox, since an installed program may still be refused by the kernel. */
export async function probe(env: NodeJS.ProcessEnv, platform = process.platform): Promise<Confiner> {
  if (platform === "darwin") {
    const program = "/usr/bin/sandbox-exec";
    const failure = await failureOf(program, ["-p", "(version 1) (allow default)", "/usr/bin/true"]);
    if (!failure) return { kind: "seatbelt", program };
    return none("refused", `sandbox-exec does not start (${failure})`, "Run Converge outside any other sandbox");
  }
  if (platform !== "linux") return none("platform", "This system has no sandbox", "Use Linux, WSL 2 or macOS");

  // npx puts the project's own programs on PATH, and a relative folder could be in the checkout under review.
  const folders = (env.PATH ?? "")
    .split(delimiter)
    .filter((path) => isAbsolute(path) && !/\/node_modules\//.test(path));
  const program = folders.map((folder) => join(folder, "bwrap")).find((path) => existsSync(path));
  if (!program) return none("missing", "bubblewrap is not installed", "Install it (`sudo apt-get install bubblewrap`)");

  const start = (...mounts: string[]) =>
    failureOf(program, [...isolation, "--ro-bind", "/", "/", "--proc", "/proc", ...mounts, "/bin/sh", "-c", ":"]);
  const folder = mkdtempSync(join(tmpdir(), "converge-probe-"));
  try {
    const [lower = "", upper = "", work = ""] = ["lower", "upper", "work"].map((name) => join(folder, name));
    for (const path of [lower, upper, work]) mkdirSync(path);
    // Overlays need bubblewrap 0.11, and a temporary folder that is not itself on one.
    const hasOverlay = !(await start("--overlay-src", lower, "--overlay", upper, work, lower));
    const failure = hasOverlay ? undefined : await start();
    if (!failure) return { kind: "bubblewrap", program, hasOverlay };
    const fix = "Let it create user namespaces (docs/sandbox.md says how on Ubuntu and in a container)";
    return none("refused", `bubblewrap does not start (${failure})`, fix);
  } finally {
    removeFolder(folder);
  }
}
