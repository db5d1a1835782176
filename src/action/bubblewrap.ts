import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { messageOf } from "../core/errors.js";
import { probe, type Confiner } from "../sandbox/probe.js";

/**
 * Finds the sandbox, and first sets it up if need be. That is done only on GitHub's own runners, which are thrown away
 * after the job: what a self-hosted one has installed and permits is its owner's choice.
 */
export async function setUpSandbox(env: NodeJS.ProcessEnv, warn: (message: string) => void): Promise<Confiner> {
  let found = await probe(env);
  if (env.RUNNER_ENVIRONMENT !== "github-hosted" || process.platform !== "linux") return found;

  function asRoot(command: string) {
    const [program = "", ...args] = (process.getuid?.() === 0 ? command : `sudo -n ${command}`).split(" ");
    return promisify(execFile)(program, args, { env: { PATH: env.PATH }, timeout: 120_000 });
  }
  const install = () => asRoot("apt-get -qq -o DPkg::Lock::Timeout=60 install --no-install-recommends bubblewrap");

  try {
    if (found.kind === "none" && found.cause === "missing") {
      // The image's package lists are usually recent enough, and updating them takes longer than installing.
      await install().catch(() => asRoot("apt-get -qq update").then(install));
      found = await probe(env);
    }
    if (found.kind === "none" && found.cause === "refused") {
      // Ubuntu 24.04 gives user namespaces only to programs with an AppArmor profile.
      await asRoot("sysctl -w kernel.apparmor_restrict_unprivileged_userns=0");
      found = await probe(env);
    }
  } catch (error) {
    warn(`Could not set up bubblewrap: ${messageOf(error)}`);
  }
  return found;
}
