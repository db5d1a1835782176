import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { Reader } from "../core/change.js";
import { textsOf, type Text } from "../core/encoding.js";
import { messageOf } from "../core/errors.js";
import { knownTexts, readTexts, ResponseBody } from "./blobs.js";
import { get, type GitHub } from "./client.js";
import { isRetryable, Stale } from "./errors.js";

const searchable = { fileBytes: 500_000, keptBytes: 48_000_000, archiveBytes: 500_000_000 };

const numberedLines = (path: string, text: string) =>
  text.split("\n").map((text, index) => ({ path, line: index + 1, text }));

export function githubReader(github: GitHub, sha: string): Reader {
  const known = knownTexts(github, sha);
  let tree: Promise<Map<string, Buffer>> | undefined;
  return {
    async read(paths, options) {
      const unknown = [...new Set(paths)].filter((path) => !known.has(path));
      const texts = await readTexts(github, sha, unknown);
      unknown.forEach((path, index) => known.set(path, texts[index]));
      const asked = paths.map((path): [string, Text | undefined] => [path, known.get(path)]);
      return textsOf(asked, options);
    },
    async search(text, limit) {
      const files = await (tree ??= downloadTree(github, sha)).catch((error: unknown) => {
        if (isRetryable(error)) tree = undefined;
        throw error;
      });
      return [...files]
        .filter(([, content]) => content.includes(text))
        .slice(0, limit)
        .flatMap(([path, content]) => numberedLines(path, content.toString()))
        .filter((match) => match.text.includes(text))
        .slice(0, limit);
    },
  };
}

/** GitHub's code search covers only the default branch, so the head is searched from its archive, in memory. */
async function downloadTree(github: GitHub, ref: string): Promise<Map<string, Buffer>> {
  const parameters = { ref, request: { parseSuccessResponseBody: false } };
  const [{ Parser }, body] = await Promise.all([
    import("tar/parse"),
    get(github, "GET /repos/{owner}/{repo}/tarball/{ref}", parameters, ResponseBody),
  ]);
  const tooLarge = new Error("The repository is too large to search.");
  const files = new Map<string, Buffer>();
  let [kept, seen] = [0, 0];
  const parser = new Parser({
    onReadEntry(entry) {
      const isWanted = entry.type === "File" && entry.size <= searchable.fileBytes;
      seen += entry.size;
      if (kept > searchable.keptBytes || seen > searchable.archiveBytes) parser.abort(tooLarge);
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
  // The parser takes an archive that stops between two files for a whole one. Node's gunzip does not.
  await pipeline(body, createGunzip(), parser).catch((error: unknown) => {
    throw error === tooLarge ? tooLarge : new Stale(`the archive was cut off: ${messageOf(error)}`);
  });
  return files;
}
