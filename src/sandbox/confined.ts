import { constants, copyFileSync, existsSync, lutimesSync, mkdirSync, readdirSync } from "node:fs";
import { readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, relative } from "node:path";
import type { Execution, Overlay } from "../core/sandbox.js";
import { bubblewrapArguments } from "./bubblewrap.js";
import { checkOut, writePatch } from "./checkout.js";
import type { Confinement } from "./confinement.js";
import { findDependencies, isVirtualenv } from "./dependencies.js";
import { environmentFor } from "./environment.js";
import { limitCheck, limitedShell, mebibyte, type Limits } from "./limits.js";
import { dependencyMounts } from "./mounts.js";
import { isWithin, removeFolder } from "./paths.js";
import type { Confiner } from "./probe.js";
import { reusedDependencies } from "./reuse.js";
import { portsInUse, seatbeltProfile } from "./seatbelt.js";
import { killDaemons, runShell, sandboxVariable } from "./shell.js";
import { toolchainsOf, type Toolchains } from "./toolchains.js";

interface Setting {
  tree: string;
  sha: string;
  scratch: string;
  env: NodeJS.ProcessEnv;
  confiner: Confiner;
  limits: Limits;
  signal: AbortSignal;
}

const tampered: Execution = {
  passed: false,
  exitCode: null,
  ending: "did not start, as an earlier command moved the dependencies",
  output: "",
  matches: [],
};

/**
 * Gives the function that runs model-written code. Each run gets new files from a checkout that no command ever sees,
 * so nothing has to be undone, and git never works where such code has been.
 */
export async function prepareConfined({ tree, sha, scratch, env: userEnv, confiner, limits, signal }: Setting) {
  const checkout = join(scratch, "checkout");
  await checkOut({ tree, copy: checkout }, sha);
  const dependencies = await findDependencies({ tree, copy: checkout });
  const folder = join(scratch, "run");
  const paths = { tree, copy: join(folder, "repository") };
  const isMounted = confiner.kind === "bubblewrap";

  // An active virtualenv can be in an ignored folder, as tox's are.
  const active = userEnv.VIRTUAL_ENV && isVirtualenv(userEnv.VIRTUAL_ENV) ? [realpathSync(userEnv.VIRTUAL_ENV)] : [];
  for (const path of active.filter((path) => isWithin(path, tree)).map((path) => relative(tree, path))) {
    if (!existsSync(join(checkout, path)) && !dependencies.some((other) => isWithin(path, other)))
      dependencies.push(path);
  }
  const virtualenvs = [...active, ...dependencies.map((path) => join(tree, path)).filter(isVirtualenv)];
  const closed = [userEnv.HOME || homedir(), tmpdir(), userEnv.RUNNER_TEMP, userEnv.XDG_RUNTIME_DIR].flatMap((path) =>
    path && existsSync(path) ? realpathSync(path) : [],
  );
  const copied = isMounted ? undefined : reusedDependencies(paths, dependencies, join(scratch, "installed"), signal);
  const mount = dependencyMounts(isMounted && confiner.hasOverlay, scratch);
  const fileTime = new Date();
  let toolchains: Toolchains | undefined;

  async function layOut(overlay: Overlay) {
    mkdirSync(folder);
    copyFiles(checkout, paths.copy);
    writePatch(paths.copy, overlay, dependencies);
    if (isMounted) for (const path of dependencies) mkdirSync(join(paths.copy, path), { recursive: true });
    setTimes(paths.copy, fileTime);
    await copied?.putIn();
  }

  /** What to put before the shell. */
  function launcher(confinement: Confinement): () => string[] | undefined {
    if (confiner.kind === "none") return () => [];
    if (confiner.kind === "seatbelt") {
      const profile = seatbeltProfile(confinement, portsInUse());
      return () => [confiner.program, "-p", profile];
    }
    const next = bubblewrapArguments(
      confinement,
      dependencies.map((path) => mount(confinement, path)),
    );
    return () => {
      const args = next();
      return args && [confiner.program, ...args];
    };
  }

  return async (commands: string[], timeoutSeconds: number, overlay: Overlay, watch?: RegExp) => {
    try {
      await layOut(overlay);
      const inside = isMounted ? tree : paths.copy;
      const own = environmentFor({ tree, copy: inside }, folder, dependencies, userEnv);
      const env: NodeJS.ProcessEnv = { ...own, [sandboxVariable]: scratch };
      toolchains ??= toolchainsOf(env, virtualenvs, tree, closed);
      const writable = [env.HOME ?? [], env.TMPDIR ?? [], env.PYTHONPATH ?? []].flat();
      const launch = launcher({
        ...paths,
        folder,
        writable,
        closed,
        dependencies,
        toolchains,
        commands: commands.length,
      });
      const limited = { exceeded: limitCheck(limits, scratch), mostOutput: limits.outputMiB * mebibyte };
      const options = { cwd: isMounted ? folder : inside, inside, env, timeoutSeconds, signal, watch, ...limited };
      const executions: Execution[] = [];
      for (const command of commands) {
        const before = launch();
        executions.push(
          before ? await runShell(command, { ...options, shell: [...before, ...limitedShell(limits)] }) : tampered,
        );
      }
      return executions;
    } finally {
      killDaemons(scratch);
      copied?.takeOut();
      removeFolder(folder);
    }
  };
}

/** Leaves out `.git`, so that a test cannot ask which commit it is on. */
function copyFiles(from: string, to: string): void {
  mkdirSync(to);
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.name === ".git") continue;
    if (entry.isDirectory()) copyFiles(source, target);
    else if (entry.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
    else copyFileSync(source, target, constants.COPYFILE_FICLONE);
  }
}

/** Otherwise the newest files would show what the overlay changed. */
function setTimes(folder: string, time: Date): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) setTimes(join(folder, entry.name), time);
    else lutimesSync(join(folder, entry.name), time, time);
  }
  lutimesSync(folder, time, time);
}
