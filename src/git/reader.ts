import { setImmediate } from "node:timers/promises";
import type { Hit, Reader } from "../core/change.js";
import { decode, textsOf, type Text } from "../core/encoding.js";
import { limits } from "../core/limits.js";
import { anyName } from "../text/words.js";
import { git } from "./git.js";
import { describeBlobs, mapBlobs } from "./objects.js";

const pathOf = (name: string) => name.slice(name.indexOf(":") + 1);

/** What `use` makes of each of `paths` that is a file within the size limit. */
export async function readFiles<T>(dir: string, sha: string, paths: string[], use: (content: Buffer) => T) {
  const names = paths.map((path) => `${sha}:${path}`);
  const blobs = await describeBlobs(dir, names);
  const readable = [...blobs.values()].filter(({ size }) => size <= limits.fileBytes);
  const contents = await mapBlobs(dir, readable, use);
  return [...blobs].map(([name, { oid }]): [string, T | undefined] => [pathOf(name), contents.get(oid)]);
}

export function gitReader(dir: string, sha: string): Reader {
  let batch: { paths: Set<string>; texts: Promise<Map<string, Text | undefined>> } | undefined;

  async function readBatch(paths: Set<string>) {
    await setImmediate();
    batch = undefined;
    return new Map(await readFiles(dir, sha, [...paths], decode));
  }

  async function grep(args: string[], pathspecs: string[] = [], limit?: number): Promise<Hit[]> {
    const options = ["-n", "-z", "--no-color", "--no-column"];
    const output = await git(dir, ["grep", ...options, ...args, sha, "--", ...pathspecs], { accept: [1] });
    return output
      .split("\n", limit)
      .filter(Boolean)
      .map((match) => {
        const [name = "", line, content = ""] = match.split("\0");
        return { path: pathOf(name), line: Number(line), text: content };
      });
  }
  return {
    // Every critic asks for its files at the same time, and they share git's processes.
    async read(paths, options) {
      const all = batch?.paths ?? new Set();
      for (const path of paths) all.add(path);
      const texts = await (batch ??= { paths: all, texts: readBatch(all) }).texts;
      return textsOf(
        paths.map((path) => [path, texts.get(path)]),
        options,
      );
    },
    async entriesAt(paths) {
      const args = ["ls-tree", "-t", "-z", "--full-tree", sha, "--", ...paths.map((path) => `:(literal)${path}`)];
      const entries = [...(await git(dir, args)).matchAll(/\d+ (\w+) \w+\t([^\0]+)/g)];
      return new Map(entries.map(([, type, path = ""]) => [path, type === "tree" ? "folder" : "file"]));
    },
    search: (text, limit) => grep(["-I", "-F", "-e", text], [], limit),
    async usesOf(names, extensions) {
      // An attribute can call a source file binary, which GitHub's archive does not heed.
      const args = [extensions ? "-a" : "-I", "-w", "-E", "-e", anyName(names)];
      const pathspecs = extensions?.map((extension) => `:(icase)*.${extension}`);
      const hits = await grep(args, pathspecs);
      const blobs = await describeBlobs(
        dir,
        hits.map(({ path }) => `${sha}:${path}`),
      );
      return hits.filter(({ path }) => (blobs.get(`${sha}:${path}`)?.size ?? Infinity) <= limits.sourceBytes);
    },
  };
}
