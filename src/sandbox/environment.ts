import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import type { Missing } from "../core/sandbox.js";
import { git } from "../git/git.js";
import type { SandboxPaths } from "./checkout.js";
import { isVirtualenv, pathInCopy } from "./dependencies.js";
import { sandboxVariable } from "./shell.js";

const allowed = [
  ...["PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LD_LIBRARY_PATH", "SDKROOT"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "GOMODCACHE", "GEM_HOME", "GEM_PATH", "DOTNET_ROOT"],
];

/** Toolchains that look for themselves under the home folder, which a command does not get: it holds logins. */
const underHome = {
  ASDF_DATA_DIR: ".asdf",
  CARGO_HOME: ".cargo",
  COREPACK_HOME: ".cache/node/corepack",
  ELAN_HOME: ".elan",
  GOPATH: "go",
  MISE_DATA_DIR: ".local/share/mise",
  PYENV_ROOT: ".pyenv",
  PYTHONUSERBASE: ".local",
  RBENV_ROOT: ".rbenv",
  RUSTUP_HOME: ".rustup",
  VOLTA_HOME: ".volta",
};

/** Python runs this at start-up. It turns an editable install to the copy, where the interpreter is not ours to copy. */
const siteCustomize = ({ tree, copy }: SandboxPaths) => `import sys

def relocate(path, tree=${JSON.stringify(tree)}, copy=${JSON.stringify(copy)}):
    installed = (sys.prefix + "/").startswith(tree + "/") and path.startswith(sys.prefix)
    return copy + path[len(tree):] if (path + "/").startswith(tree + "/") and not installed else path

sys.path[:] = map(relocate, sys.path)
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(module, "MAPPING"):
        module.MAPPING.update({package: relocate(path) for package, path in module.MAPPING.items()})
`;

/** All that a command may know of `env`, with a home and a temporary folder of its own under `scratch`. */
export function environmentFor(
  paths: SandboxPaths,
  scratch: string,
  dependencies: string[],
  env: NodeJS.ProcessEnv,
): NodeJS.ProcessEnv {
  const own = { HOME: join(scratch, "home"), TMPDIR: join(scratch, "tmp"), PYTHONPATH: join(scratch, "python") };
  for (const folder of Object.values(own)) mkdirSync(folder);
  writeFileSync(join(own.PYTHONPATH, "sitecustomize.py"), siteCustomize(paths));

  const copied = (path: string) => (existsSync(pathInCopy(path, paths)) ? pathInCopy(path, paths) : path);
  const passed: NodeJS.ProcessEnv = {};
  for (const name of allowed) passed[name] = env[name]?.split(delimiter).map(copied).join(delimiter);
  for (const [name, folder] of Object.entries(underHome)) {
    const usual = env.HOME && join(env.HOME, folder);
    passed[name] = env[name] ?? (usual && existsSync(usual) ? usual : undefined);
  }

  const atTop = dependencies.filter((path) => dirname(path) === ".").map((path) => join(paths.copy, path));
  const virtualenv = passed.VIRTUAL_ENV ?? atTop.find(isVirtualenv);
  const path = [join(paths.copy, "node_modules/.bin"), virtualenv && join(virtualenv, "bin"), passed.PATH];
  return {
    ...passed,
    ...own,
    PATH: path.filter(Boolean).join(delimiter),
    VIRTUAL_ENV: virtualenv,
    [sandboxVariable]: scratch,
    CI: "true",
    NO_COLOR: "1",
    PYTHONDONTWRITEBYTECODE: "1",
  };
}

const isEnvFile = (path: string) => /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env|\.envrc)$/.test(path);

async function variablesIn(file: string): Promise<string[]> {
  const text = await readFile(file, "utf8").catch(() => "");
  return text.match(/(?<=^(?:export )?)[A-Z_][A-Z\d_]*(?= ?=)/gm) ?? [];
}

/** What a command has in the user's tree and shell, and not in the sandbox. Only names are given. */
export async function missingFrom(
  { tree, copy }: SandboxPaths,
  userEnv: NodeJS.ProcessEnv,
  sandboxEnv: NodeJS.ProcessEnv,
): Promise<Missing> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  // A bare clone has no files to list.
  const ignored = (await git(tree, args, { accept: [128] })).split("\0");
  const files = ignored.filter((path) => path && !existsSync(join(copy, path)));
  const inFiles = await Promise.all(files.filter(isEnvFile).map((path) => variablesIn(join(tree, path))));
  const variables = [...new Set([...Object.keys(userEnv), ...inFiles.flat()])];
  return { files, variables: variables.filter((name) => sandboxEnv[name] === undefined) };
}
