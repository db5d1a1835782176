import { once } from "node:events";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { Diagnostic } from "@astral-sh/ruff-wasm-nodejs";
import { scanSeconds } from "../scratch.js";
import type { Linter } from "./linter.js";

/** Pyflakes and Pylint rules that point at a defect: no unused names, and no style. */
const select = "F50 F52 F60 F63 F70 F811 F821 F823 F901 PLE01 PLE0302 PLE1142 B012 B016 B025".split(" ");
const settings = { "target-version": "py314", lint: { select } };

// A thread keeps a large file from stalling the process, and takes the memory, or a crash, with it when it ends.
const program = `
  const { parentPort, workerData: { home, settings, texts } } = require("node:worker_threads");
  const { Workspace, PositionEncoding } = require(home);
  const workspace = new Workspace(settings, PositionEncoding.Utf16);
  parentPort.postMessage(texts.map((text) => workspace.check(text)));`;

export const ruff: Linter = async (sources) => {
  // Left alone, V8 spends seconds and hundreds of megabytes optimising code that runs for a moment.
  setFlagsFromString("--no-wasm-tier-up");
  setFlagsFromString("--no-wasm-dynamic-tiering");
  const home = createRequire(import.meta.url).resolve("@astral-sh/ruff-wasm-nodejs");
  const workerData = { home, settings, texts: sources.map(({ text }) => text) };
  const worker = new Worker(program, { eval: true, workerData, execArgv: [], stderr: true });
  try {
    const [results] = (await once(worker, "message", { signal: AbortSignal.timeout(scanSeconds * 1000) })) as [
      Diagnostic[][],
    ];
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
  } finally {
    await worker.terminate();
  }
};
