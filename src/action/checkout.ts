import { ConvergeError, messageOf } from "../core/errors.js";
import type { Sandbox } from "../core/sandbox.js";
import { resolveCommit } from "../git/branch.js";
import { git } from "../git/git.js";
import type { Confiner } from "../sandbox/probe.js";
import { sandboxOf } from "../sandbox/sandbox.js";

/** The workspace supplies the installed dependencies. It need not be at the head. */
export async function checkOut(
  workspace: string,
  sha: string,
  env: NodeJS.ProcessEnv,
  findConfiner: () => Promise<Confiner>,
): Promise<Sandbox> {
  await resolveCommit(workspace, sha)
    .catch(() => git(workspace, ["fetch", "--quiet", "--no-tags", "--depth=1", "origin", sha]))
    .catch((error: unknown) => {
      throw new ConvergeError(
        `run-commands needs a checkout that has or can fetch the head. Add actions/checkout. ${messageOf(error)}`,
      );
    });
  return sandboxOf(workspace, sha, env, { findConfiner });
}
