import pLimit from "p-limit";
import type { Config } from "../config/schema.js";
import { ConvergeError } from "../core/errors.js";
import type { Proof } from "../core/finding.js";
import type { Overlay, Sandbox } from "../core/sandbox.js";
import { code } from "../text/escape.js";
import { runTest, type TestRun } from "./run.js";

/** Runs the tests of one round. Nothing is checked out or set up until the first is wanted. */
export interface Prover {
  /** Throws, with the cause, where no test can run or the time for them is up. */
  ready(): Promise<void>;
  run(test: Pick<Proof, "path" | "test">, overlay?: Overlay): Promise<TestRun>;
  dispose(): Promise<void>;
  /** How many findings the round has set out to prove. */
  tried: number;
}

/** Verify comes after the proofs, and has the same time limit. */
const shareOfTime = 0.5;

export function proverOf(config: Config, checkOut: () => Promise<Sandbox>, now: () => number): Prover {
  const deadline = now() + config.panel.maxMinutes * 60_000 * shareOfTime;
  const oneAtATime = pLimit(1);
  let opening: Promise<Sandbox> | undefined;
  let lack: ConvergeError | undefined;

  async function open(): Promise<{ sandbox: Sandbox; seconds: number }> {
    if (lack) throw lack;
    const sandbox = await (opening ??= checkOut());
    const why = await sandbox.whyCannotConfine();
    if (why) throw new ConvergeError(why);
    const seconds = Math.ceil((deadline - now()) / 1000);
    if (seconds <= 0) throw new ConvergeError("The time for tests ran out. They get half of `panel.maxMinutes`.");
    return { sandbox, seconds };
  }

  return {
    tried: 0,
    ready: async () => void (await open()),
    run: (test, overlay) =>
      oneAtATime(async () => {
        const { sandbox, seconds } = await open();
        const commands = { ...config.commands, timeoutSeconds: Math.min(config.commands.timeoutSeconds, seconds) };
        const run = await runTest(sandbox, { ...config, commands }, test, overlay);
        // Another version may lack a script that the change adds.
        if (run.missing === undefined || overlay) return run;
        const program = run.missing ? code(run.missing) : "a program";
        lack = new ConvergeError(
          `\`commands.testFile\` needs ${program}, which was not found. Install it, or correct the command.`,
        );
        throw lack;
      }),
    dispose: async () => (await opening?.catch(() => undefined))?.dispose(),
  };
}
