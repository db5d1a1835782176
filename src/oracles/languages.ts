import { posix } from "node:path";

const words = (list: string) => new Set(list.split(/\s+/));

const scripts = words("js jsx mjs cjs ts tsx mts cts");
const braced = words("c h cc cpp cxx hpp cs dart go groovy java kt kts m mm php rs scala sol swift zig");
const hashed = words("py pyi rb sh bash zsh pl ex exs r jl ps1 tf");
const otherCode = words("lean lua sql hs ml clj erl vue svelte astro bat cmd");
const otherText = words(`json jsonc json5 yml yaml toml ini cfg conf env properties xml html htm css scss svg md mdx rst
  txt csv tfvars hcl gradle ipynb pem`);

export const extensionOf = (path: string): string => posix.extname(path).slice(1).toLowerCase();

export const isScript = (path: string): boolean => scripts.has(extensionOf(path));

export const isCode = (path: string): boolean =>
  [scripts, braced, hashed, otherCode].some((extensions) => extensions.has(extensionOf(path)));

export const hasTextName = (path: string): boolean =>
  isCode(path) ||
  otherText.has(extensionOf(path)) ||
  /(^|\/)(\.env(\.\w+)?|\.\w+rc|Dockerfile|Makefile|Gemfile|Jenkinsfile)$/.test(path);

// An opening that is never closed runs to the end of its line or file, which keeps these linear.
const quoted = /"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?/;
const slashComment = /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const backticked = /`(?:[^`\\]|\\[^])*`?/;
const regexLiteral = /(?<=[(=,:] ?)\/(?:[^/\\\n]|\\.){1,200}\//;
const tripleQuoted = /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)/;
const leanProse = /--.*|\/-[^]*?(?:-\/|$)|'\\?"'|"(?:[^"\\]|\\[^])*"?/;
const codeFence = /(?<=^|\n)(```|~~~)[^]*?(?:\n\1|$)/;

function prosePatterns(extension: string): RegExp[] {
  if (scripts.has(extension)) return [slashComment, regexLiteral, quoted, backticked];
  if (braced.has(extension)) return [slashComment, tripleQuoted, quoted, backticked];
  if (hashed.has(extension)) return [/#.*/, tripleQuoted, quoted];
  if (extension === "lean") return [leanProse];
  return ["md", "mdx", "markdown"].includes(extension) ? [codeFence] : [];
}

/** Blanks comments, strings and code fences but for their first character. Lines and columns stay as they are. */
export function withoutProse(path: string, text: string): string {
  const sources = prosePatterns(extensionOf(path)).map(({ source }) => source);
  if (sources.length === 0) return text;
  return text.replace(new RegExp(sources.join("|"), "g"), (prose) => prose[0] + prose.slice(1).replace(/[^\n]/g, " "));
}
