import { createRequire } from "node:module";
import { join } from "node:path";
import { parentPort } from "node:worker_threads";
import type * as TreeSitter from "@vscode/tree-sitter-wasm";
import { keepWasmUnoptimised } from "../threads/thread.js";
import { outline, type Definition } from "./syntax.js";

export interface OutlineJob {
  grammar: string;
  text: string;
}

/** For all the files of one message. A file of a megabyte takes about half a second. */
const mostMs = 5000;

keepWasmUnoptimised();
const folder = join(import.meta.dirname, "grammars");
const { Language, Parser } = createRequire(import.meta.url)(join(folder, "tree-sitter.js")) as typeof TreeSitter;
await Parser.init();
const parser = new Parser();
const loaded = new Map<string, TreeSitter.Language>();

async function outlineAll(jobs: OutlineJob[]): Promise<Definition[][]> {
  const deadline = performance.now() + mostMs;
  const outlines: Definition[][] = [];
  for (const { grammar, text } of jobs) {
    const language = loaded.get(grammar) ?? (await Language.load(join(folder, `tree-sitter-${grammar}.wasm`)));
    loaded.set(grammar, language);
    // Setting the language also drops what a cancelled parse left behind.
    const tree = parser
      .setLanguage(language)
      .parse(text, null, { progressCallback: () => performance.now() > deadline });
    outlines.push(tree ? outline(tree.rootNode) : []);
    tree?.delete();
  }
  return outlines;
}

// A rejection ends the thread, and its parent gets the error.
parentPort?.on("message", (jobs: OutlineJob[]) => void outlineAll(jobs).then((all) => parentPort?.postMessage(all)));
