import { posix } from "node:path";
import type { ChangedFile } from "../core/change.js";
import type { Missing } from "../core/sandbox.js";
import { foldersAbove } from "../oracles/texts.js";

// A command can fail only because the sandbox lacks something of the user's. An edit that does without that thing then
// passes, and breaks the real project. The files are not copied to find out: they may hold a live database's address.

const saysMissing =
  /ENOENT|not (be )?found|no such file|no module|(cannot|can't|could ?n[o']t|failed to|unable to) (find|load|open|read|resolve|import|stat)|does not exist|unresolved|missing|not (set|defined)|undefined|required|must be set|KeyError/i;
const dottedModule = /(?<=^[ +-]?\s*(?:import|from|mod) +\.*|module named ')\w[\w.]*/g;
/** An import leaves these out. */
const moduleExtension = /\.([cm]?[jt]sx?|json|node|py|rb|rs|php|lua|so)$/;

/** The paths that a line may name. One that is relative to a known file, `from`, starts with "/". */
function pathsIn(line: string, from?: string): string[] {
  const quoted = line.match(/(?<=["'`])[\w@./-]+(?=["'`])/g) ?? [];
  const bare = from ? [] : (line.match(/[\w@./-]*[\w-]/g)?.filter((word) => /[./]/.test(word)) ?? []);
  const modules = line.match(dottedModule)?.map((name) => name.replaceAll(".", "/")) ?? [];
  const isImport = from !== undefined && /\b(require|import|from)\b/.test(line);
  const written = [...quoted, ...bare]
    .filter((name) => !name.startsWith("/"))
    .map((name) =>
      isImport && /^\.\.?\//.test(name) ? posix.join("/", from, "..", name) : name.replace(/^(\.\.?\/)+/, ""),
    );
  return [...written, ...modules].filter(Boolean);
}

function fileNamedIn(line: string, { files }: Missing, from?: string): string | undefined {
  const names = pathsIn(line.slice(0, 1000), from);
  const isModule = /import|require|module|resolve|load|\bfrom\b|\bmod\b/i.test(line);
  const isSame = (path: string, name: string) => `/${path}`.endsWith(`/${name}`) || `/${path}` === name;
  return files.find((path) =>
    names.some((name) => {
      if (!path.endsWith("/"))
        return isSame(path, name) || (isModule && isSame(path.replace(moduleExtension, ""), name));
      const folders = [...`${name}${isModule ? "/" : ""}`.matchAll(/\//g)].map(({ index }) => name.slice(0, index));
      return folders.some((folder) => isSame(path.slice(0, -1), folder));
    }),
  );
}

function describeMissing(files: (string | undefined)[], lines: string[], { variables }: Missing): string | undefined {
  const file = files.find(Boolean);
  if (file) return `${file}, which git ignores`;
  const words = new Set(lines.flatMap((line) => line.match(/\b[A-Z][A-Z\d_]{3,}\b/g) ?? []));
  const variable = variables.find((name) => words.has(name));
  return variable && `the variable ${variable}, which commands are not given`;
}

/** The missing file or variable that a command's output complains of. */
export function missingInOutput(output: string, missing: Missing): string | undefined {
  const complaints = output.split("\n").filter((line) => saysMissing.test(line));
  const named = complaints.map((line) => fileNamedIn(line, missing));
  return describeMissing(named, complaints, missing);
}

/** The missing file or variable whose use a patch edits. The output may not name it, if the code catches the error. */
export function missingInPatch(files: ChangedFile[], missing: Missing): string | undefined {
  const isIgnored = (path: string) => missing.files.some((each) => each === path || foldersAbove(path).includes(each));
  const ignored = files.find(({ path, status }) => status === "added" && isIgnored(path));
  if (ignored) return describeMissing([ignored.path], [], missing);
  const lines = files.flatMap(({ path, hunks }) => hunks.flatMap((hunk) => hunk.lines.map((text) => ({ path, text }))));
  const named = lines.map(({ path, text }) => (text.startsWith("+") ? undefined : fileNamedIn(text, missing, path)));
  const edited = lines.flatMap(({ text }) => (text.startsWith(" ") ? [] : text));
  return describeMissing(named, edited, missing);
}
