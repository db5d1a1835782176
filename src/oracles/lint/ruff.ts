import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Diagnostic } from "@astral-sh/ruff-wasm-nodejs";
import { threadOf } from "../thread.js";
import { homeOf, type Linter } from "./linter.js";

/** Pyflakes and Pylint rules that point at a defect: no unused names, and no style. */
const select = "F50 F52 F60 F63 F70 F811 F821 F823 F901 PLE01 PLE0302 PLE1142 B012 B016 B025".split(" ");
const settings = { "target-version": "py314", lint: { select } };

const program = `
  const { parentPort, workerData: { home, settings } } = require("node:worker_threads");
  const { Workspace, PositionEncoding } = require(home);
  const workspace = new Workspace(settings, PositionEncoding.Utf16);
  parentPort.on("message", (texts) => parentPort.postMessage(texts.map((text) => workspace.check(text))));`;

function start(): Worker {
  // Left alone, V8 spends seconds and hundreds of megabytes optimising code that runs for a moment.
  setFlagsFromString("--no-wasm-tier-up");
  setFlagsFromString("--no-wasm-dynamic-tiering");
  const home = homeOf("@astral-sh/ruff-wasm-nodejs");
  return new Worker(program, { eval: true, workerData: { home, settings }, execArgv: [], stderr: true });
}

const check = threadOf(start);

export const ruff: Linter = async (sources) => {
  const results = (await check(sources.map(({ text }) => text))) as Diagnostic[][];
  return results.map((diagnostics, index) => {
    // A stub may use a name before it is defined, and Ruff cannot be told that this text is one.
    const isStub = sources[index]?.path.endsWith(".pyi");
    return diagnostics
      .map(({ code, message, start_location }) => ({
        line: start_location.row,
        message,
        rule: code && code !== "invalid-syntax" ? code : undefined,
      }))
      .filter(({ rule }) => !(isStub && rule));
  });
};
