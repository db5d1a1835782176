import pLimit from "p-limit";
import { limits } from "../core/limits.js";
import { query, type GitHub } from "./client.js";

export interface Blob {
  oid: string;
  isBinary: boolean | null;
  byteSize: number;
}

const perQuery = 100;

/** Looks up many `<sha>:<path>` names in few requests. Anything that is not a file is left out. */
async function lookUp<T extends Blob>(github: GitHub, names: string[], extraFields = ""): Promise<Map<string, T>> {
  const batches = Array.from({ length: Math.ceil(names.length / perQuery) }, (_, index) =>
    names.slice(index * perQuery, (index + 1) * perQuery),
  );
  const found = await pLimit(4).map(batches, async (batch) => {
    const fields = batch.map(
      (name, index) =>
        `f${index}: object(expression: ${JSON.stringify(name)}) { ... on Blob { oid isBinary byteSize ${extraFields} } }`,
    );
    const text = `query Blobs($owner: String!, $repo: String!) { repository(owner: $owner, name: $repo) { ${fields.join("\n")} } }`;
    const { repository } = await query<{ repository: Record<string, T | null> }>(github, text);
    return batch.flatMap((name, index) => {
      const blob = repository[`f${index}`];
      return blob?.oid ? [[name, blob] as const] : [];
    });
  });
  return new Map(found.flat());
}

export const describeBlobs = (github: GitHub, names: string[]): Promise<Map<string, Blob>> => lookUp(github, names);

/** The text of each name that is a text file within the size limit. */
export async function readTexts(github: GitHub, names: string[]): Promise<Map<string, string>> {
  const blobs = await lookUp<Blob & { text: string | null; isTruncated: boolean }>(github, names, "text isTruncated");
  const readable = [...blobs].filter(([, blob]) => !blob.isBinary && blob.byteSize <= limits.fileBytes);
  const texts = await pLimit(4).map(readable, async ([name, { oid, text, isTruncated }]) => {
    if (text !== null && !isTruncated) return [name, text] as const;
    const { data } = await github.client.request("GET /repos/{owner}/{repo}/git/blobs/{file_sha}", {
      ...github.repo,
      file_sha: oid,
    });
    return [name, Buffer.from(data.content, "base64").toString()] as const;
  });
  return new Map(texts);
}
