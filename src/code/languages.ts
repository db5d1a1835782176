import { posix } from "node:path";

export interface Language {
  /** Absent where no parser is shipped. */
  grammar?: string;
  /** The extensions of the files that can define or use this file's names. */
  family: string[];
  lineComment: "//" | "#";
}

/** Each row is a family: its grammars, each with the extensions that it reads. */
const families: [Record<string, string>, Language["lineComment"]][] = [
  [{ typescript: "ts mts cts", tsx: "tsx", javascript: "js jsx mjs cjs", "": "vue svelte astro" }, "//"],
  [{ python: "py pyi" }, "#"],
  [{ go: "go" }, "//"],
  [{ rust: "rs" }, "//"],
  [{ java: "java", "": "kt scala groovy" }, "//"],
  [{ "c-sharp": "cs" }, "//"],
  [{ cpp: "c h cc cpp cxx hh hpp hxx", "": "m mm" }, "//"],
  [{ ruby: "rb rake" }, "#"],
  [{ php: "php" }, "//"],
  [{ bash: "sh bash" }, "#"],
];

const languages = new Map(
  families.flatMap(([grammars, lineComment]) => {
    const family = Object.values(grammars).join(" ").split(" ");
    return Object.entries(grammars).flatMap(([grammar, extensions]) =>
      extensions
        .split(" ")
        .map((name): [string, Language] => [name, { grammar: grammar || undefined, family, lineComment }]),
    );
  }),
);

export const languageOf = (path: string): Language | undefined =>
  languages.get(posix.extname(path).slice(1).toLowerCase());
