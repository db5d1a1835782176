import type { Reader } from "../core/change.js";
import { limits } from "../core/limits.js";
import { policyPaths, type Policy } from "../core/policy.js";
import { git, gitBytes } from "./git.js";

const isText = ([, content]: [string, string]) => !content.includes("\0");

/** The text of each `<rev>:<path>` that is a text file within the size limit. */
export const readTexts = async (dir: string, names: string[]): Promise<Map<string, string>> =>
  new Map([...(await readBlobs(dir, names))].filter(isText));

/** Binary files too, so that a config saved as UTF-16 is refused and not taken for absent. */
export async function readPolicy(dir: string, sha: string | undefined): Promise<Policy> {
  const names = sha ? policyPaths.map((path) => `${sha}:${path}`) : [];
  return byPath(await readBlobs(dir, names));
}

const pathOf = (name: string) => name.slice(name.indexOf(":") + 1);
const byPath = (texts: Map<string, string>) => new Map([...texts].map(([name, text]) => [pathOf(name), text]));

async function readBlobs(dir: string, names: string[]): Promise<Map<string, string>> {
  const asked = names.filter((name) => !/[\n\0]|:\.\.?(\/|$)/.test(name));
  const texts = new Map<string, string>();
  if (asked.length === 0) return texts;
  const output = await gitBytes(dir, ["cat-file", "--batch"], { input: `${asked.join("\n")}\n` });
  let offset = 0;
  for (const name of asked) {
    const headerEnd = output.indexOf("\n", offset);
    const [, type, size] = /^[0-9a-f]+ (\w+) (\d+)$/.exec(output.toString("utf8", offset, headerEnd)) ?? [];
    offset = headerEnd + 1;
    if (!size) continue;
    const content = output.subarray(offset, offset + Number(size));
    offset += content.length + 1;
    if (type === "blob" && content.length <= limits.fileBytes) {
      texts.set(name, content.toString());
    }
  }
  return texts;
}

export function gitReader(dir: string, sha: string): Reader {
  return {
    async read(paths) {
      const names = paths.map((path) => `${sha}:${path}`);
      return byPath(await readTexts(dir, names));
    },
    async search(text, limit) {
      const args = ["grep", "-I", "-n", "-z", "-F", "--no-color", "--no-column", "-e", text, sha];
      const output = await git(dir, args, { accept: [1] });
      return output
        .split("\n", limit)
        .filter(Boolean)
        .map((match) => {
          const [name = "", line, content = ""] = match.split("\0");
          return { path: pathOf(name), line: Number(line), text: content };
        });
    },
  };
}
