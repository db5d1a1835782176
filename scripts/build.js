import { cpSync, existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

/** zod's messages in other languages are half of its size. It imports the English ones by itself. */
const withoutLocales = {
  name: "without-locales",
  setup: ({ onLoad }) => onLoad({ filter: /zod.v4.locales.index\.js$/ }, () => ({ contents: "" })),
};

const options = {
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Only the App needs these, and it is installed with its dependencies.
  external: ["probot", "bullmq", "ioredis", "prom-client"],
  // The default entry is a UMD module, whose requires a bundler cannot follow.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  // Bundled CommonJS packages still call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  plugins: [withoutLocales],
  logLevel: "warning",
};
const entryPoints = {
  converge: "src/cli/main.ts",
  "parser-thread": "src/oracles/parser-thread.ts",
  "outline-thread": "src/code/outline-thread.ts",
  "runner-thread": "src/app/runner-thread.ts",
};
await Promise.all([
  build({ ...options, entryPoints }),
  // The Action starts afresh for every event. Built alone, it has half as many files to load.
  build({
    ...options,
    entryPoints: { action: "src/action/main.ts" },
    chunkNames: "action-[name]-[hash]",
    alias: { ...options.alias, undici: "./scripts/undici.js" },
  }),
]);
writeFileSync("dist/package.json", '{ "type": "module" }\n');

// The parser finds its WebAssembly beside itself, and loads a grammar when it first meets the language.
const treeSitter = "node_modules/@vscode/tree-sitter-wasm";
const unused = /-(css|ini|powershell|regex)\.wasm$|\.d\.ts$/;
cpSync(`${treeSitter}/wasm`, "dist/grammars", { recursive: true, filter: (path) => !unused.test(path) });
cpSync(`${treeSitter}/LICENSE`, "dist/grammars/LICENSE");
writeFileSync("dist/grammars/package.json", '{ "type": "commonjs" }\n');

// The Action runs with no node_modules, so the linters that cannot be bundled go beside it. npm does not pack them.
for (const name of ["@astral-sh/ruff-wasm-nodejs", "oxlint"]) {
  cpSync(`node_modules/${name}`, `dist/linters/${name}`, { recursive: true, dereference: true });
}
// oxlint looks beside itself for its native module.
for (const binding of existsSync("node_modules/@oxlint") ? readdirSync("node_modules/@oxlint") : []) {
  const filter = (path) => path.endsWith(binding) || path.endsWith(".node");
  cpSync(`node_modules/@oxlint/${binding}`, "dist/linters/oxlint/dist", { recursive: true, dereference: true, filter });
}
