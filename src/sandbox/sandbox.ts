import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { ConvergeError } from "../core/errors.js";
import type { Execution, Sandbox } from "../core/sandbox.js";
import { checkOut, restore, writePatch } from "./checkout.js";
import { prepareConfined } from "./confined.js";
import { copyDependencies, findDependencies } from "./dependencies.js";
import { environmentFor, missingFrom } from "./environment.js";
import { defaultLimits, type Limits } from "./limits.js";
import { removeFolder } from "./paths.js";
import { allowsUnconfined, probe, type Confiner } from "./probe.js";
import { killDaemons, runShell } from "./shell.js";

const fatalSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

interface SandboxOptions {
  findConfiner?: (env: NodeJS.ProcessEnv) => Promise<Confiner>;
  limits?: Partial<Limits>;
}

/** `dir` is the top of the user's working tree, which is only ever read. Nothing is copied until a command runs. */
export function sandboxOf(dir: string, headSha: string, env: NodeJS.ProcessEnv, options: SandboxOptions = {}): Sandbox {
  const oneAtATime = pLimit(1);
  const lifetime = new AbortController();
  let scratch: string | undefined;
  let prepared: ReturnType<typeof prepare> | undefined;
  let confined: ReturnType<typeof prepareConfined> | undefined;
  let probed: Promise<Confiner> | undefined;
  let isUsed = false;

  function makeScratch() {
    if (process.platform === "win32") throw new ConvergeError("Commands need a POSIX shell. Run Converge under WSL.");
    process.on("exit", destroy);
    for (const signal of fatalSignals) process.prependListener(signal, destroyAndDie);
    return realpathSync(mkdtempSync(join(tmpdir(), "converge-sandbox-")));
  }

  async function prepare() {
    scratch ??= makeScratch();
    const paths = { tree: realpathSync(dir), copy: join(scratch, "repository") };
    await checkOut(paths, headSha);
    const dependencies = await findDependencies(paths);
    await copyDependencies(paths, dependencies, lifetime.signal);
    return { ...paths, scratch, dependencies, env: environmentFor(paths, scratch, dependencies, env) };
  }

  const findConfiner = () => (probed ??= (options.findConfiner ?? probe)(env));

  async function whyCannotConfine() {
    const confiner = await findConfiner();
    return confiner.kind === "none" && !allowsUnconfined(env) ? confiner.why : undefined;
  }

  function destroy() {
    lifetime.abort(new ConvergeError("Interrupted before the commands had finished."));
    if (scratch) killDaemons(scratch);
    if (scratch) removeFolder(scratch);
    process.off("exit", destroy);
    for (const signal of fatalSignals) process.off(signal, destroyAndDie);
  }

  // Listening for a signal cancels its default, so the last listener to leave raises it again.
  function destroyAndDie(signal: NodeJS.Signals) {
    destroy();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  }

  return {
    run: (commands, timeoutSeconds, patch = new Map(), watch) =>
      oneAtATime(async () => {
        lifetime.signal.throwIfAborted();
        const { copy, scratch, dependencies, env } = await (prepared ??= prepare());
        if (isUsed) await restore(copy, headSha, dependencies);
        isUsed = true;
        writePatch(copy, patch, dependencies);
        const executions: Execution[] = [];
        for (const command of commands) {
          executions.push(await runShell(command, { cwd: copy, env, timeoutSeconds, signal: lifetime.signal, watch }));
        }
        // Not sooner, as one command may start a server for the next.
        killDaemons(scratch);
        return executions;
      }),
    runConfined: (commands, timeoutSeconds, patch = new Map(), watch) =>
      oneAtATime(async () => {
        const [why, confiner] = [await whyCannotConfine(), await findConfiner()];
        if (why) throw new ConvergeError(why);
        const { signal } = lifetime;
        signal.throwIfAborted();
        scratch ??= makeScratch();
        const limits = { ...defaultLimits, ...options.limits };
        confined ??= prepareConfined({ tree: realpathSync(dir), sha: headSha, scratch, env, confiner, limits, signal });
        return (await confined)(commands, timeoutSeconds, patch, watch);
      }),
    whyCannotConfine,
    missing: () =>
      oneAtATime(async () => {
        const made = await (prepared ??= prepare());
        return missingFrom(made, env, made.env);
      }),
    dispose: () => Promise.resolve().then(destroy),
  };
}
