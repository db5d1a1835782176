// The Action's entry point. A release tag holds the bundle; any other ref is built first, from the lock file.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const bundle = new URL("dist/action.js", import.meta.url);

/** What npm needs to find itself, its cache and the network. Tokens, keys and inputs are not among them. */
const needed =
  /^(path|pathext|home|userprofile|(local)?appdata|systemroot|comspec|te?mp(dir)?|(https?|no)_proxy|node_extra_ca_certs|npm_config_(registry|cache|cafile))$/i;

function run(program, args) {
  const { status, error } = spawnSync(program, args, {
    cwd: fileURLToPath(new URL(".", import.meta.url)),
    env: Object.fromEntries(Object.entries(process.env).filter(([name]) => needed.test(name))),
    stdio: "inherit",
    // On Windows npm is a batch file.
    shell: program === "npm" && process.platform === "win32",
  });
  if (status === 0) return;
  const cause = error?.message ?? `${program} ${args[0]} failed`;
  console.log(`::error::Converge could not build itself (${cause}). Use a release tag, which needs no build.`);
  process.exit(1);
}

if (!existsSync(bundle)) {
  // `npm ci` would wipe what a developer's checkout has installed.
  const isInstalled = existsSync(new URL("node_modules/esbuild", import.meta.url));
  if (!isInstalled) run("npm", ["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
  run(process.execPath, ["scripts/build.js"]);
}
await import(bundle.href);
