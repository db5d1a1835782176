import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

// Something may be running from dist/, so files are built aside and renamed into place.
process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const entryPoints = { converge: "src/cli/main.ts", action: "src/action/main.ts" };
const entries = Object.keys(entryPoints).map((name) => `${name}.js`);
const serverOnly = ["probot", "bullmq", "ioredis", "prom-client"];
const keepChunksMs = 60 * 60 * 1000;

mkdirSync("dist", { recursive: true });
const stage = mkdtempSync("dist/.stage-");
try {
  await bundle();
  removeOldChunks();
  const files = readdirSync(stage).sort((a, b) => entries.includes(a) - entries.includes(b));
  carryLinters();
  for (const file of files) renameSync(join(stage, file), join("dist", file));
} finally {
  rmSync(stage, { recursive: true, force: true });
}

async function bundle() {
  await build({
    entryPoints,
    outdir: stage,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    external: serverOnly,
    alias: {
      // The default entry is a UMD module, whose requires a bundler cannot follow.
      "jsonc-parser": "jsonc-parser/lib/esm/main.js",
    },
    // Bundled CommonJS packages still call require for Node's own modules.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
    },
    logLevel: "warning",
  });
  writeFileSync(join(stage, "package.json"), '{ "type": "module" }\n');
}

/** A process imports chunks long after it starts, so those of the last build and its recent forerunners stay. */
function removeOldChunks() {
  const builtAt = (file) => statSync(join("dist", file), { throwIfNoEntry: false })?.mtimeMs;
  const cutoff = builtAt(entries[0]) - keepChunksMs;
  const isOld = (file) => file.endsWith(".js") && !existsSync(join(stage, file)) && builtAt(file) < cutoff;
  for (const file of readdirSync("dist").filter(isOld)) rmSync(join("dist", file), { force: true });
}

/** A native module and a WASM file cannot be bundled. Node finds them in dist/node_modules, which npm does not pack. */
function carryLinters() {
  const bindings = existsSync("node_modules/@oxlint") ? readdirSync("node_modules/@oxlint") : [];
  const manifest = (folder) => existsSync(folder) && readFileSync(join(folder, "package.json"), "utf8");
  for (const name of ["@astral-sh/ruff-wasm-nodejs", "oxlint", ...bindings.map((binding) => `@oxlint/${binding}`)]) {
    const [source, staged, target] = ["node_modules", stage, "dist/node_modules"].map((folder) => join(folder, name));
    if (manifest(source) === manifest(target)) continue;
    cpSync(source, staged, { recursive: true, dereference: true });
    mkdirSync(dirname(target), { recursive: true });
    rmSync(target, { recursive: true, force: true });
    renameSync(staged, target);
  }
}
