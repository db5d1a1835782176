import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { entries, linesOf, type Read } from "./declared.js";
import { yamlOptions } from "./npm.js";

/** Words in the name of a setting that says where packages come from, whom to trust, or what to run. */
const telling =
  /registr|repositor|source|channel|index|links|mirror|proxy|url|host|scopes|ssl|cert|^ca(file)?$|checksum|integrity|script|shell|option|^git$|config|plugin|pnpmfile|buil[dt]|path|preload|extensions|^(package-)?lock(file)?$|local|[$\\]/i;

const isTelling = ([key, value]: [string, unknown]) => telling.test(key) || JSON.stringify(value).includes("://");

/** Each key of an INI file with its section and all its values. An indented line may go on with the value above it. */
function iniEntries(content: string): [string, string[]][] {
  const found = new Map<string, string[]>();
  let section = "";
  let last: string[] = [];
  for (const line of linesOf(content).filter((each) => !each.startsWith(";"))) {
    const [, header, rest = line] = /^\[([^\]]*)\]\s*(.*)/.exec(line) ?? [];
    section = header === undefined ? section : `${header}.`;
    const [, key, value = ""] = /^("[^"]*"|[^\s=]+?)(?:\s*=\s*|:?\s+|$)(.*)/.exec(rest) ?? [];
    if (key === undefined) continue;
    if (!value) last.push(rest);
    // A key can hold an address or a password, and is shown.
    const name = section + (/^\W*\/\/|:\/\//.test(key) ? "registry credentials" : key.replaceAll('"', ""));
    if (!found.has(name)) found.set(name, []);
    last = found.get(name) ?? [];
    last.push(key, value);
  }
  return [...found];
}

export const iniSettings: Read = (content) => ({ settings: iniEntries(content).filter(isTelling) });

export const yamlSettings: Read = (content) => ({
  settings: entries(parseYaml(content, yamlOptions)).filter(isTelling),
});

export const tomlSettings: Read = (content) => ({
  settings: entries(parseToml(content))
    .flatMap(([key, value]): [string, unknown][] =>
      Array.isArray(value) || typeof value !== "object"
        ? [[key, value]]
        : entries(value).map(([inner, each]) => [`${key}.${inner}`, each]),
    )
    .filter(isTelling),
});

export const submodules: Read = (content) => ({
  settings: iniEntries(content).filter(([key]) => !/\.(shallow|ignore|branch|fetchRecurseSubmodules)$/i.test(key)),
});

/** For a program or a template: the lines that match, in any order. */
export function matchingLines(name: string, pattern: RegExp): Read {
  return (content) => ({
    settings: [
      [
        name,
        linesOf(content)
          .filter((line) => pattern.test(line))
          .sort(),
      ],
    ],
  });
}
