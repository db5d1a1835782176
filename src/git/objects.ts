import { decode, sniffBytes } from "../core/encoding.js";
import { limits } from "../core/limits.js";
import type { Entry } from "../core/listing.js";
import { git, gitBytes } from "./git.js";

type Blob = Pick<Entry, "oid" | "size">;

/** For each object id or `<rev>:<path>`, the blob if it is one. Nothing is read but its size. */
export async function describeBlobs(dir: string, names: string[]): Promise<Map<string, Blob>> {
  const asked = [...new Set(names)].filter((name) => !/[\n\0]|:\.\.?(\/|$)/.test(name));
  if (asked.length === 0) return new Map();
  const answers = (await git(dir, ["cat-file", "--batch-check"], { input: `${asked.join("\n")}\n` })).split("\n");
  return new Map(
    asked.flatMap((name, index) => {
      const [, oid, size] = /^([0-9a-f]+) blob (\d+)$/.exec(answers[index] ?? "") ?? [];
      return oid ? [[name, { oid, size: Number(size) }] as const] : [];
    }),
  );
}

/** What `use` makes of each blob's content, by object id. At most `limits.changeBytes` are held at a time. */
export async function mapBlobs<T>(dir: string, blobs: Blob[], use: (content: Buffer) => T): Promise<Map<string, T>> {
  const results = new Map<string, T>();
  const left = [...new Map(blobs.map((blob) => [blob.oid, blob])).values()];
  while (left.length > 0) {
    let bytes = 0;
    const batch = left.splice(0, Math.max(1, left.filter(({ size }) => (bytes += size) <= limits.changeBytes).length));
    const output = await gitBytes(dir, ["cat-file", "--batch"], { input: batch.map(({ oid }) => `${oid}\n`).join("") });
    let offset = 0;
    for (const { oid, size } of batch) {
      offset = output.indexOf("\n", offset) + 1;
      results.set(oid, use(output.subarray(offset, offset + size)));
      offset += size + 1;
    }
  }
  return results;
}

/** The ids of the blobs that are not text. Of a large one only the start is read. */
export async function binaryAmong(dir: string, blobs: Blob[]): Promise<Set<string>> {
  const isBinary = (content: Buffer) => !decode(content.subarray(0, sniffBytes));
  const small = blobs.filter(({ size }) => size <= limits.fileBytes);
  const found = await mapBlobs(dir, small, isBinary);
  for (const { oid } of blobs) {
    if (!found.has(oid))
      found.set(oid, isBinary(await gitBytes(dir, ["cat-file", "blob", oid], { firstBytes: sniffBytes })));
  }
  return new Set([...found.keys()].filter((oid) => found.get(oid)));
}

/** git shows the edge of a shallow clone as a first commit; only the stored commit tells them apart. */
export const isCutOff = async (dir: string, root: string): Promise<boolean> =>
  /^tree \w+\nparent /.test(await git(dir, ["cat-file", "commit", root]));
