import { spawnSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

const folders = [join(import.meta.dirname, "../.cache/bin"), ...process.env.PATH.split(delimiter)];

/** Where `.ci/tools` or the developer installed a program, if anywhere. */
export const toolPath = (name: "gitleaks" | "redis-server" | "actionlint" | "act" | "lean" | "lake" | "bwrap") =>
  folders.map((folder) => join(folder, name)).find((path) => existsSync(path));

/** In a container, and on Ubuntu 24.04, bubblewrap can be installed and still be refused. */
const starts = (bwrap) => spawnSync(bwrap, "--unshare-all --ro-bind / / --proc /proc true".split(" ")).status === 0;

/** Where bubblewrap does not work, the tests' scripted fixes and proofs run without it. */
export const unconfinedEnv = () =>
  toolPath("bwrap") && starts(toolPath("bwrap")) ? {} : { CONVERGE_ALLOW_UNCONFINED: "true" };

/** `describe` for tests that need a real program. Without it they are skipped aloud, and in CI they fail. */
export function describeWith(name: Parameters<typeof toolPath>[0]) {
  const path = toolPath(name);
  if (path && (name !== "bwrap" || starts(path))) return describe;
  return (title, tests) => {
    const why = path
      ? `${name} does not start (see docs/sandbox.md)`
      : `${name} is not installed (.ci/tools installs it)`;
    if (process.env.CONVERGE_REQUIRE_TOOLS) {
      test(title, () => Promise.reject(new Error(why)));
    } else {
      process.stderr.write(`Skipped "${title}": ${why}.\n`);
      describe.skip(title, tests);
    }
  };
}

/** PATH with bubblewrap, if it is installed, and without the other programs in `.cache/bin`. */
export function pathWithSandbox() {
  const bwrap = toolPath("bwrap");
  return [process.env.PATH, ...(bwrap ? [dirname(realpathSync(bwrap))] : [])].join(delimiter);
}
