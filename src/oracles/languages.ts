import { posix } from "node:path";
import { anyOf } from "../text/words.js";

const words = (list: string) => new Set(list.split(/\s+/));

const scripts = words("js jsx mjs cjs ts tsx mts cts");
const slashCommented = words("c h cc cpp cxx hpp cs dart go groovy java kt kts m mm php rs scala sol swift zig");
const hashCommented = words("py pyi rb sh bash zsh pl ex exs r jl ps1 tf");
const otherCode = words("lean lua sql hs ml clj erl vue svelte astro bat cmd");
const otherText = words(`json jsonc json5 yml yaml toml ini cfg conf env properties xml html htm css scss svg md mdx rst
  txt csv tfvars hcl gradle ipynb pem`);

export const extensionOf = (path: string): string => posix.extname(path).slice(1).toLowerCase();

export const isScript = (path: string): boolean => scripts.has(extensionOf(path));

export const isCode = (path: string): boolean =>
  [scripts, slashCommented, hashCommented, otherCode].some((extensions) => extensions.has(extensionOf(path)));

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
const rustString = /\bb?r(#*)"[^]*?(?:"\1|$)|'\\?"'|"(?:[^"\\]|\\[^])*"?/;
const heredoc = /<<[-~]?\\?["']?([A-Z_]{2,})\b[^]*?(?:\n[ \t]*\1\b|$)/;
const leanProse = /--.*|\/-[^]*?(?:-\/|$)|'\\?"'|"(?:[^"\\]|\\[^])*"?/;
const codeFence = /(?<=^|\n) {0,3}(`{3,}(?![^\n]*`)|~{3,})[^]*?(?:\n {0,3}\1[`~]*[ \t]*(?=\r?\n|$)|$)/;
// Under a line of text, a row of dashes underlines a heading.
const listing =
  /(?<=^|(?:\n|[\]:+]|\n\.\S.{0,200})\r?\n)(-{4,}|\.{4,}|\+{4,}|\/{4,}|```)\w*\r?\n[^]*?(?:\n\1(?=\r?\n|$)|$)/;
const sourceBlock = /(?<=^|\n)#\+(?:begin|BEGIN)_[^]*?(?:\n#\+(?:end|END)_|$)/;
const preformatted = /<pre\b[^]*?(?:<\/pre>|$)/;
const verbatim = /\\begin\{(?:verbatim|lstlisting|minted)\}[^]*?(?:\\end\{|$)/;

/** How each kind of document quotes code. */
const quotations: [RegExp, RegExp[]][] = [
  [/\.(md|mdx|mdc|markdown|qmd|rmd|txt|prompt)$|(^|\/)(\.\w+rules|README)$/i, [codeFence, preformatted]],
  [/\.(adoc|asciidoc|asc)$/i, [listing]],
  [/\.org$/i, [sourceBlock]],
  [/\.html?$/i, [preformatted]],
  [/\.tex$/i, [verbatim]],
];

export const isDocument = (path: string): boolean => quotations.some(([name]) => name.test(path));

function prosePatterns(path: string): RegExp[] {
  const extension = extensionOf(path);
  if (scripts.has(extension)) return [slashComment, regexLiteral, quoted, backticked];
  if (extension === "rs") return [slashComment, rustString];
  if (["rb", "sh", "bash", "bats", "pl"].includes(extension)) return [/#.*/, heredoc, quoted];
  if (slashCommented.has(extension)) return [slashComment, tripleQuoted, quoted, backticked];
  if (hashCommented.has(extension)) return [/#.*/, tripleQuoted, quoted];
  if (extension === "lean") return [leanProse];
  return quotations.find(([name]) => name.test(path))?.[1] ?? [];
}

/** Blanks comments, strings and code fences but for their first character. Lines and columns stay as they are. */
export function withoutProse(path: string, text: string): string {
  const sources = prosePatterns(path).map(({ source }) => source);
  if (sources.length === 0) return text;
  return text.replace(new RegExp(sources.join("|"), "g"), (prose) => prose[0] + prose.slice(1).replace(/[^\n]/g, " "));
}

/** Every triple-quoted string matches, so that the end of one is never taken for the start of a docstring. */
const maybeDocstring = new RegExp(`((?<=^|\\n)[ \\t]*r?)?(?:${tripleQuoted.source})`, "g");

/** Drops comments, and Python's docstrings. Other strings stay. */
export function withoutComments(path: string, text: string): string {
  const patterns = prosePatterns(path);
  if (patterns.length === 0) return text;
  const code = text.replace(anyOf(patterns, "g"), (prose) => (/^(\/[/*-]|#|--)/.test(prose) ? "" : prose));
  if (extensionOf(path) !== "py") return code;
  return code.replace(maybeDocstring, (string, indent?: string) => (indent === undefined ? string : ""));
}
