import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { Hit, Reader } from "../core/change.js";
import { decode, textsOf, type Text } from "../core/encoding.js";
import { messageOf } from "../core/errors.js";
import { limits } from "../core/limits.js";
import { anyName } from "../text/words.js";
import { entriesAt, knownTexts, readTexts, ResponseBody } from "./blobs.js";
import { checkShape, get, type GitHub } from "./client.js";
import { isRetryable, Stale } from "./errors.js";

const searchable = { keptBytes: 48_000_000, archiveBytes: 500_000_000 };

/** The lines in which a global pattern matches. */
function matchingLines(path: string, content: string, pattern: RegExp): Hit[] {
  const hits: Hit[] = [];
  let [line, start, end] = [0, 0, -1];
  for (const { index } of content.matchAll(pattern)) {
    if (index <= end) continue;
    for (; end < index; line++) {
      start = end + 1;
      end = content.indexOf("\n", start);
      if (end < 0) end = content.length;
    }
    hits.push({ path, line, text: content.slice(start, end) });
  }
  return hits;
}

interface ArchiveOptions {
  /** The commit's `tarballUrl`. */
  url?: string;
  /** Ends a download that nothing waits for any more. */
  signal?: AbortSignal;
}

export function githubReader(github: GitHub, sha: string, archiveOptions: ArchiveOptions = {}): Reader {
  const known = knownTexts(github, sha);
  let download: Promise<Map<string, Buffer>> | undefined;
  let downloaded: Map<string, Buffer> | undefined;

  async function tree(): Promise<Map<string, Buffer>> {
    return (downloaded = await (download ??= downloadTree(github, sha, archiveOptions)).catch((error: unknown) => {
      if (isRetryable(error)) download = undefined;
      throw error;
    }));
  }

  return {
    async read(paths, options) {
      // An archive can have other line endings than the commit, so it serves no text that is to be written back.
      const archive = options?.utf8 ? undefined : downloaded;
      const unknown = [...new Set(paths)].filter((path) => !known.has(path) && !archive?.has(path));
      const texts = await readTexts(github, sha, unknown);
      unknown.forEach((path, index) => known.set(path, texts[index]));
      const asked = paths.map((path): [string, Text | undefined] => {
        const archived = archive?.get(path);
        return [path, known.get(path) ?? (archived && decode(archived))];
      });
      return textsOf(asked, options);
    },
    entriesAt: (paths) => entriesAt(github, sha, paths),
    async search(text, limit) {
      return [...(await tree())]
        .filter(([, content]) => content.includes(text))
        .slice(0, limit)
        .flatMap(([path, content]) =>
          content
            .toString()
            .split("\n")
            .map((text, index) => ({ path, line: index + 1, text })),
        )
        .filter((match) => match.text.includes(text))
        .slice(0, limit);
    },
    async usesOf(names, extensions) {
      const pattern = new RegExp(`(?<!\\w)(?:${anyName(names)})(?!\\w)`, "g");
      return [...(await tree())]
        .filter(([path]) => extensions?.some((extension) => path.toLowerCase().endsWith(`.${extension}`)) ?? true)
        .flatMap(([path, content]) => matchingLines(path, content.toString(), pattern));
    },
    prefetch: () => void tree().catch(() => undefined),
  };
}

/** The link saves the request that only redirects to it, but for a private repository it expires in five minutes. */
async function openArchive(github: GitHub, ref: string, { url, signal }: ArchiveOptions) {
  signal?.throwIfAborted();
  // In Node 20, a time limit that only `AbortSignal.any` refers to can be collected before it fires.
  const stop = new AbortController();
  for (const cause of [AbortSignal.timeout(60_000), signal])
    cause?.addEventListener("abort", () => stop.abort(cause.reason));
  const request = { parseSuccessResponseBody: false, signal: stop.signal };
  const throughApi = () => get(github, "GET /repos/{owner}/{repo}/tarball/{ref}", { ref, request }, ResponseBody);
  if (!url) return throughApi();
  // The client's hooks would send its token to another host, and log the link's own.
  return github.client
    .request({ method: "GET", url, request: { ...request, hook: null } })
    .then(({ data }) => checkShape(ResponseBody, data))
    .catch(throughApi);
}

/** GitHub's code search covers only the default branch, so the head is searched from its archive, in memory. */
async function downloadTree(github: GitHub, ref: string, options: ArchiveOptions): Promise<Map<string, Buffer>> {
  const [{ Parser }, body] = await Promise.all([import("tar/parse"), openArchive(github, ref, options)]);
  const tooLarge = new Error("The repository is too large to search.");
  const files = new Map<string, Buffer>();
  let [kept, seen] = [0, 0];
  const parser = new Parser({
    onReadEntry(entry) {
      const isWanted = entry.type === "File" && entry.size <= limits.sourceBytes;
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
  // Each chunk is a round trip to the thread pool, so they are large.
  await pipeline(body, createGunzip({ chunkSize: 256 * 1024 }), parser).catch((error: unknown) => {
    throw error === tooLarge ? tooLarge : new Stale(`the archive was cut off: ${messageOf(error)}`);
  });
  return files;
}
