import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import type { Reader } from "../core/change.js";
import { readTexts } from "./blobs.js";
import type { GitHub } from "./client.js";

const searchable = { fileBytes: 500_000, keptBytes: 48_000_000, archiveBytes: 500_000_000 };

export function githubReader(github: GitHub, sha: string): Reader {
  const known = new Map<string, string | undefined>();
  let tree: Promise<Map<string, Buffer>> | undefined;
  return {
    async read(paths) {
      const unknown = [...new Set(paths)].filter((path) => !known.has(path));
      const texts = await readTexts(
        github,
        unknown.map((path) => `${sha}:${path}`),
      );
      for (const path of unknown) known.set(path, texts.get(`${sha}:${path}`));
      return new Map(
        paths
          .map((path) => [path, known.get(path)] as const)
          .filter((entry): entry is [string, string] => entry[1] !== undefined),
      );
    },
    async search(text, limit) {
      const files = await (tree ??= downloadTree(github, sha));
      return [...files]
        .filter(([, content]) => content.includes(text))
        .slice(0, limit)
        .flatMap(([path, content]) =>
          content
            .toString()
            .split("\n")
            .map((line, index) => ({ path, line: index + 1, text: line })),
        )
        .filter((match) => match.text.includes(text))
        .slice(0, limit);
    },
  };
}

/** GitHub's code search covers only the default branch, so the head is searched from its archive, in memory. */
async function downloadTree({ client, repo }: GitHub, ref: string): Promise<Map<string, Buffer>> {
  const [{ Parser }, { data }] = await Promise.all([
    import("tar/parse"),
    client.request("GET /repos/{owner}/{repo}/tarball/{ref}", {
      ...repo,
      ref,
      request: { parseSuccessResponseBody: false },
    }),
  ]);
  const files = new Map<string, Buffer>();
  let [kept, seen] = [0, 0];
  const parser = new Parser({
    onReadEntry(entry) {
      const isWanted = entry.type === "File" && entry.size <= searchable.fileBytes;
      seen += entry.size;
      if (kept > searchable.keptBytes || seen > searchable.archiveBytes)
        parser.abort(new Error("The repository is too large to search."));
      if (!isWanted) return void entry.resume();
      const chunks: Buffer[] = [];
      entry.on("end", () => {
        const content = Buffer.concat(chunks);
        if (content.includes(0)) return;
        kept += content.length;
        files.set(entry.path.slice(entry.path.indexOf("/") + 1), content);
      });
      entry.on("data", (chunk) => chunks.push(chunk));
    },
  });
  await pipeline(Readable.fromWeb(data as ReadableStream), parser);
  return files;
}
