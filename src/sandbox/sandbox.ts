import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { ConvergeError } from "../core/errors.js";
import type { Execution, Sandbox } from "../core/sandbox.js";
import { checkOut, restore, writePatch } from "./checkout.js";
import { copyDependencies } from "./dependencies.js";
import { environmentFor, missingFrom } from "./environment.js";
import { killDaemons, runShell } from "./shell.js";

const fatalSignals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** `dir` is the top of the user's working tree, which is only ever read. Nothing is copied until a command runs. */
export function sandboxOf(dir: string, headSha: string, env: NodeJS.ProcessEnv): Sandbox {
  const oneAtATime = pLimit(1);
  const lifetime = new AbortController();
  let scratch: string | undefined;
  let prepared: ReturnType<typeof prepare> | undefined;

  async function prepare() {
    if (process.platform === "win32") throw new ConvergeError("Commands need a POSIX shell. Run Converge under WSL.");
    process.on("exit", destroy);
    for (const signal of fatalSignals) process.prependListener(signal, destroyAndDie);
    scratch = realpathSync(mkdtempSync(join(tmpdir(), "converge-sandbox-")));
    const paths = { tree: realpathSync(dir), copy: join(scratch, "repository") };
    await checkOut(paths, headSha);
    const dependencies = await copyDependencies(paths, lifetime.signal);
    return { ...paths, scratch, dependencies, env: environmentFor(paths, scratch, dependencies, env) };
  }

  function destroy() {
    lifetime.abort(new ConvergeError("Interrupted before the commands had finished."));
    if (scratch) killDaemons(scratch);
    if (scratch) rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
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
        await restore(copy, headSha, dependencies);
        writePatch(copy, patch);
        const executions: Execution[] = [];
        for (const command of commands) {
          executions.push(await runShell(command, { cwd: copy, env, timeoutSeconds, signal: lifetime.signal, watch }));
        }
        // Not sooner, as one command may start a server for the next.
        killDaemons(scratch);
        return executions;
      }),
    missing: () =>
      oneAtATime(async () => {
        const made = await (prepared ??= prepare());
        return missingFrom(made, env, made.env);
      }),
    dispose: () => Promise.resolve().then(destroy),
  };
}
