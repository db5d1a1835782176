import { accessSync, constants, existsSync, lstatSync } from "node:fs";
import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "./paths.js";

const under = (folder: string, names: string) => names.split(" ").map((name) => join(folder, name));

/** Only parts of /etc and /usr: root can read the passwords in one, and images keep their application in the other. */
const system = [
  ...under("/", "bin sbin lib lib32 lib64 nix/store opt/hostedtoolcache"),
  ...under("/usr", "bin sbin lib lib32 lib64 libexec include share local"),
  ...under("/etc", "alternatives ld.so.cache ld.so.conf ld.so.conf.d passwd group hosts nsswitch.conf localtime"),
  ...under("/etc", "os-release services protocols mime.types fonts ssl/certs ssl/openssl.cnf pki/ca-trust"),
];

/** What a program needs from beside its `bin`. The rest may be a login, as in ~/.docker. */
const besideBin = "lib lib64 libexec include share pyvenv.cfg conda-meta Cellar opt";

/** The parts of the folder in each variable that hold programs and packages. */
const parts = {
  ASDF_DATA_DIR: "bin lib installs plugins shims",
  CARGO_HOME: "bin registry git",
  CONDA_PREFIX: `bin ${besideBin}`,
  COREPACK_HOME: ".",
  DOTNET_ROOT: "dotnet host packs sdk shared",
  ELAN_HOME: "bin toolchains settings.toml",
  GEM_HOME: "bin extensions gems specifications",
  GEM_PATH: "bin extensions gems specifications",
  GOMODCACHE: ".",
  GOPATH: "bin pkg/mod",
  GOROOT: ".",
  JAVA_HOME: ".",
  LD_LIBRARY_PATH: ".",
  MISE_DATA_DIR: "installs plugins shims",
  PYENV_ROOT: "bin libexec plugins pyenv.d shims version versions",
  PYTHONUSERBASE: "lib",
  RBENV_ROOT: "bin libexec plugins rbenv.d shims version versions",
  RUSTUP_HOME: "toolchains settings.toml update-hashes downloads tmp",
  SDKROOT: ".",
  VOLTA_HOME: "bin tools",
};

/** Where package managers keep a registry's password inside an installation. */
const logins = "pip.conf .condarc etc/npmrc etc/pip.conf lib/node_modules/npm/npmrc";

export interface Toolchains {
  /** None is inside another. */
  readable: string[];
  /** Files to hide, should they be inside those. */
  logins: string[];
}

/**
 * The system's programs, and those that the variables in `env` and the `virtualenvs` lead to. Nothing that holds one of
 * the `closed` folders is among them, nor anything in the user's `tree`.
 */
export function toolchainsOf(
  env: NodeJS.ProcessEnv,
  virtualenvs: string[],
  tree: string,
  closed: string[],
): Toolchains {
  const listed = (name: string) => (env[name] ?? "").split(delimiter).filter((path) => isAbsolute(path));
  const isTooWide = (path: string) => [tree, ...closed].some((folder) => isWithin(folder, realpathSync(path)));
  const isInTree = (path: string) => isWithin(path, tree) || isWithin(realpathSync(path), tree);
  const found = new Set<string>();
  const prefixes = new Set(["/usr", "/usr/local"]);

  function addPrograms(bin: string) {
    if (found.has(bin) || !canList(bin) || isTooWide(bin)) return;
    found.add(bin);
    const prefix = dirname(bin);
    if (basename(bin) === "bin" && prefix !== "/usr" && !isTooWide(prefix)) {
      prefixes.add(prefix);
      // ~/.local/share is where every application keeps its data.
      for (const path of under(prefix, basename(prefix) === ".local" ? "lib" : besideBin)) found.add(path);
      const config = join(prefix, "pyvenv.cfg");
      const interpreter = existsSync(config) && /^home *= *(\/.*\S)/m.exec(readFileSync(config, "utf8"))?.[1];
      if (interpreter) addPrograms(resolve(interpreter));
    }
    for (const entry of readdirSync(bin, { withFileTypes: true })) {
      const link = join(bin, entry.name);
      if (!entry.isSymbolicLink() || !existsSync(link)) continue;
      for (const target of [resolve(bin, readlinkSync(link)), realpathSync(link)]) {
        if (basename(dirname(target)) === "bin") addPrograms(dirname(target));
        else if (isProgram(target)) found.add(target);
      }
    }
  }

  for (const bin of [...listed("PATH"), ...virtualenvs.map((path) => join(path, "bin"))]) addPrograms(resolve(bin));
  const named = Object.entries(parts).flatMap(([name, names]) => listed(name).flatMap((path) => under(path, names)));
  const java = readdirSync("/etc").flatMap((name) => (name.startsWith("java") ? join("/etc", name) : []));
  const own = [...found, ...named].filter((path) => existsSync(path) && !isInTree(path) && !isTooWide(path));
  const all = [
    ...new Set([...system.filter((path) => existsSync(path)), ...java, ...own.map((path) => resolve(path))]),
  ];
  return {
    readable: all.filter((path) => !all.some((other) => other !== path && isWithin(path, other))),
    logins: [...prefixes]
      .flatMap((prefix) => under(prefix, isInTree(prefix) ? "pip.conf" : logins))
      .filter((path) => existsSync(path) && lstatSync(path).isFile()),
  };
}

/** PATH often names folders that are gone, or are another user's. */
function canList(folder: string): boolean {
  try {
    accessSync(`${folder}/`, constants.R_OK | constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function isProgram(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  return !!stats?.isFile() && (stats.mode & 0o111) !== 0;
}
