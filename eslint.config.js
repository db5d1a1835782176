import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import globals from "globals";
import ts from "typescript-eslint";

// A folder imports only from its own row's pure neighbours and the rows below it.
const layers = [
  ["app", "action", "cli"],
  ["engine"],
  ["github", "git"],
  ["repair", "mentor"],
  ["oracles", "panel"],
  ["models"],
  ["triage", "gate", "report"],
  ["core", "config"],
];
const firstPureLayer = 6;
const world = [
  "node:fs*",
  "node:child_process",
  "@octokit/*",
  "@actions/*",
  "@anthropic-ai/*",
  "openai",
  "probot",
  "execa",
];

const layerRules = layers.slice(1).map((folders, index) => {
  const above = layers.slice(0, index + 1).flat();
  const patterns = [{ regex: `^(\\.\\./)+(${above.join("|")})/`, message: "Imports point down the layers." }];
  if (index + 1 >= firstPureLayer) patterns.push({ group: world, message: "This folder is pure." });
  return {
    files: folders.map((folder) => `src/${folder}/**`),
    rules: { "no-restricted-imports": ["error", { patterns }] },
  };
});

export default defineConfig(
  { ignores: ["dist", ".cache"] },
  js.configs.recommended,
  ts.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.jest } } },
  {
    files: ["src/**/*.ts"],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  layerRules,
);
