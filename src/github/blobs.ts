import { createHash } from "node:crypto";
import { buffer } from "node:stream/consumers";
import pLimit from "p-limit";
import { z } from "zod";
import { decode, type Text } from "../core/encoding.js";
import { limits } from "../core/limits.js";
import { modes, type Contents, type Entry } from "../core/listing.js";
import { get, type GitHub } from "./client.js";
import { Stale } from "./errors.js";
import { readFields } from "./fields.js";
import { fragment, selectionOf } from "./selection.js";

/** `text` is there where GraphQL gave all of it. */
export interface RemoteBlob extends Omit<Entry, "mode"> {
  text?: string;
  /** GitHub calls it binary, as it does UTF-16. Only its bytes can tell. */
  mayBeBinary?: boolean;
}

export interface Wanted {
  sha: string;
  path: string;
  withText?: boolean;
}

/** GraphQL cuts a longer text short. */
const mostInlineBytes = 500_000;

/** Each file whose text GraphQL does not give takes a request of its own. */
const mostDownloads = 200;

const binaryName =
  /\.(png|jpe?g|gif|webp|avif|heic|bmp|ico|icns|tiff?|psd|pdf|woff2?|[ot]tf|eot|mp[34]|m4[av]|wav|ogg|flac|webm|mov|avi|zip|t?gz|bz2|xz|zst|7z|tar|jar|whl|class|pyc|wasm|so|dll|exe|dylib|[ao]|mo|(doc|xls|ppt)x|sqlite3?|parquet|np[yz]|onnx|glb)$/i;

export const objectId = z.string().regex(/^[0-9a-f]{40,64}$/);

const RawBlob = z.object({
  oid: objectId,
  byteSize: z.number(),
  isBinary: z.boolean().nullable(),
  isTruncated: z.boolean().optional(),
  text: z.string().nullish(),
});
/** A folder or a submodule comes as an empty object. */
const objectWith = <Shape extends z.ZodRawShape>({ shape }: z.ZodObject<Shape>) =>
  z.union([fragment("Blob", shape), z.strictObject({}), z.null()]);
const RawObject = objectWith(RawBlob);
const RawObjectWithoutText = objectWith(RawBlob.omit({ text: true, isTruncated: true }));
const RawFile = z.object({ oid: objectId, mode: z.number(), object: RawObject });
const RawFileWithoutText = RawFile.extend({ object: RawObjectWithoutText });
const RawEntry = z.object({ file: RawFile.nullable() });

function blobOf(raw: z.infer<typeof RawObject> | undefined, path = ""): RemoteBlob | undefined {
  if (!raw || !("oid" in raw)) return undefined;
  const { oid, byteSize: size, isBinary, isTruncated, text } = raw;
  // A text of another size was cut short or transcoded, unless all that it lacks is a byte order mark.
  const isWhole = typeof text === "string" && !isTruncated && [0, 3].includes(size - Buffer.byteLength(text));
  return {
    oid,
    size,
    text: isWhole && !text.includes("\0") ? text : undefined,
    isBinary: isBinary === true && (binaryName.test(path) || size > limits.fileBytes),
    mayBeBinary: isBinary !== false,
  };
}

const objectAt = (expression: string, withText = false) => ({
  text: () =>
    `object(expression: ${JSON.stringify(expression)}) ${selectionOf(withText ? RawObject : RawObjectWithoutText)}`,
  schema: RawObject,
  weight: 2,
});

/** The content of paths that need not exist. This way of asking does not give the mode. */
export async function describePaths(github: GitHub, wanted: Wanted[]): Promise<((RemoteBlob & Entry) | undefined)[]> {
  const fields = wanted.map(({ sha, path, withText }) => objectAt(`${sha}:${path}`, withText));
  return (await readFields(github, fields)).map((answer, index) => {
    const blob = blobOf(answer, wanted[index]?.path);
    return blob && { ...blob, mode: modes.regular };
  });
}

export async function entriesAt(github: GitHub, sha: string, paths: string[]): Promise<Map<string, "file" | "folder">> {
  const fields = paths.map((path) => objectAt(`${sha}:${path}`));
  const answers = await readFields(github, fields);
  return new Map(paths.flatMap((path, at) => (answers[at] ? [[path, blobOf(answers[at]) ? "file" : "folder"]] : [])));
}

/** The mode and content of paths that are known to exist. Texts stop coming once `limits.changeBytes` have. */
export async function describeEntries(github: GitHub, wanted: Wanted[]): Promise<((RemoteBlob & Entry) | undefined)[]> {
  let bytes = 0;
  const fields = wanted.map(({ sha, path, withText }) => ({
    text() {
      const selection = selectionOf(withText && bytes < limits.changeBytes ? RawFile : RawFileWithoutText);
      return `object(oid: "${sha}") { ... on Commit { file(path: ${JSON.stringify(path)})${selection} } }`;
    },
    schema: RawEntry,
    // A changed file has two sides, and as a rule one of them comes with no text.
    weight: 1,
    onAnswer: ({ file }: z.infer<typeof RawEntry>) => void (bytes += blobOf(file?.object)?.text?.length ?? 0),
  }));
  const answers = await readFields(github, fields);
  return answers.map((answer, index) => {
    if (!answer?.file) return undefined;
    const { oid, mode, object } = answer.file;
    const blob = mode === modes.submodule ? { oid, size: 0 } : blobOf(object, wanted[index]?.path);
    if (!blob) throw new Stale("its answer lacks a file's content");
    return { ...blob, mode };
  });
}

/** Raw, because the client's JSON parser fails on a string of several megabytes. */
async function download(github: GitHub, { oid }: RemoteBlob): Promise<Buffer> {
  const parameters = { file_sha: oid, mediaType: { format: "raw" }, request: { parseSuccessResponseBody: false } };
  const body = await get(github, "GET /repos/{owner}/{repo}/git/blobs/{file_sha}", parameters, ResponseBody);
  const content = await buffer(body).catch(() => Buffer.alloc(0));
  const hash = createHash(oid.length === 40 ? "sha1" : "sha256").update(`blob ${content.length}\0`);
  if (hash.update(content).digest("hex") !== oid) throw new Stale("a file was cut off");
  return content;
}

export const ResponseBody = z.custom<AsyncIterable<Uint8Array>>((body) => Symbol.asyncIterator in Object(body));

async function contentsOf(github: GitHub, blobs: RemoteBlob[]): Promise<Contents> {
  const tooMany = new Set(blobs.filter((blob) => blob.text === undefined).slice(mostDownloads));
  const contents = await pLimit(4).map(
    blobs.filter((blob) => !tooMany.has(blob)),
    async (blob): Promise<[string, Text | undefined]> => [
      blob.oid,
      blob.text === undefined ? decode(await download(github, blob)) : { text: blob.text },
    ],
  );
  return new Map(contents);
}

/** The content of blobs that were described before, with no request for those whose text came then. */
export async function loadBlobs(github: GitHub, blobs: RemoteBlob[]): Promise<Contents> {
  const small = blobs.filter((blob) => blob.text === undefined && !blob.mayBeBinary && blob.size <= mostInlineBytes);
  const answers = await readFields(
    github,
    small.map(({ oid }) => objectAt(oid, true)),
  );
  const texts = new Map(small.map(({ oid }, index) => [oid, blobOf(answers[index])?.text]));
  const withTexts = blobs.map((blob) => ({ ...blob, text: blob.text ?? texts.get(blob.oid) }));
  return contentsOf(github, withTexts);
}

/** The text of each path, where it is a text file within the size limit. */
export async function readTexts(github: GitHub, sha: string, paths: string[]): Promise<(Text | undefined)[]> {
  const wanted = paths.map((path) => ({ sha, path, withText: true }));
  const blobs = await describePaths(github, wanted);
  const readable = blobs.flatMap((blob) => (blob && !blob.isBinary && blob.size <= limits.fileBytes ? blob : []));
  const contents = await contentsOf(github, readable);
  return blobs.map((blob) => blob && contents.get(blob.oid));
}

const latest = new WeakMap<GitHub, { sha: string; texts: Map<string, Text | undefined> }>();

/** The texts of a commit that were fetched so far, by path. Only the last commit asked for is kept. */
export function knownTexts(github: GitHub, sha: string): Map<string, Text | undefined> {
  const known = latest.get(github);
  if (known?.sha === sha) return known.texts;
  const texts = new Map<string, Text | undefined>();
  latest.set(github, { sha, texts });
  return texts;
}
