import type { Reader } from "../core/change.js";
import { limits } from "../core/limits.js";
import { git, gitBytes } from "./git.js";

/** The text of each `<rev>:<path>` that is a text file within the size limit. */
export async function readBlobs(dir: string, names: string[]): Promise<Map<string, string>> {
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
    if (type === "blob" && content.length <= limits.fileBytes && !content.includes(0)) {
      texts.set(name, content.toString());
    }
  }
  return texts;
}

export function gitReader(dir: string, sha: string): Reader {
  const pathOf = (name: string) => name.slice(sha.length + 1);
  return {
    async read(paths) {
      const texts = await readBlobs(
        dir,
        paths.map((path) => `${sha}:${path}`),
      );
      return new Map([...texts].map(([name, text]) => [pathOf(name), text]));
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
