import { posix } from "node:path";
import { isImport } from "../code/lexical.js";
import { pathsOf, type ChangedFile } from "../core/change.js";
import type { Proof } from "../core/finding.js";
import { isRepositoryPath } from "../core/sandbox.js";
import { anyOf } from "../text/words.js";
import { isTest } from "../triage/paths.js";

// What a test's text shows to be no proof, before it is run. The runs in check.ts catch much of what gets past these.

/** It is stored in the ledger, and shown in a comment. */
export const longestTest = 4000;

const readsFiles =
  /readFile|readdir|createReadStream|existsSync|statSync|\bopen\(|read_(text|bytes)|\.exists\(|os\.(stat|path|listdir)|Bun\.file|File\.read|ReadFile|include_str/;
const readsOwnSource = anyOf([
  /getsource|\blinecache\b|\.__code__|\bdis\.\w+\(|\?raw\b|Function\.prototype\.toString/,
  /\.prototype\.\w+\.toString\(/,
]);
const isRandom = /Math\.random|getRandomValues|\brandom\.(random|choice|randint|getrandbits)\(|urandom/;

const isLoading = (line: string) => isImport(line) || /\b(require|import)\(/.test(line);

/** The ways to turn this name, or a member of it, into text. A constant, such as `LIMIT`, is no function. */
function asText(name: string): RegExp {
  const value = `(?<![\\w.])${name}(\\.\\w+)*(?<!\\b[A-Z\\d_]+)`;
  const empty = `(''|""|\`\`)`;
  const forms = [
    `${value}\\.toString\\(\\)`,
    `\\b(String|inspect)\\(${value}\\)`,
    `\`\\$\\{\\s*${value}\\s*\\}\``,
    `${empty} *\\+ *${value}(?![\\w.([])`,
    `${value} *\\+ *${empty}`,
  ];
  return new RegExp(forms.join("|"));
}

function readsSource(test: string, files: ChangedFile[]): boolean {
  const lines = test.split("\n");
  const imported = lines.filter(isLoading).flatMap((line) => line.replace(/(["']).*?\1/g, "").match(/\w+/g) ?? []);
  const printsFunction = imported.some((name) => asText(name).test(test));
  const code = lines.filter((line) => !isLoading(line) || readsFiles.test(line)).join("\n");
  const names = files.flatMap(pathsOf).map((path) => posix.basename(path));
  const namesChangedFile = /\w\.__file__|require\.resolve/.test(code) || names.some((name) => code.includes(name));
  return printsFunction || readsOwnSource.test(test) || (readsFiles.test(code) && namesChangedFile);
}

export function whyNoProof({ path, test }: Pick<Proof, "path" | "test">, files: ChangedFile[]): string | undefined {
  if (!isRepositoryPath(path) || !isTest(path)) return "its path is not that of a test in this repository";
  if (test.length > longestTest) return `it is longer than ${longestTest} characters`;
  if (readsSource(test, files)) return "it reads the source as text, and must call it";
  return isRandom.test(test) && !/seed|mock|spyOn|stub/i.test(test) ? "it depends on chance" : undefined;
}
