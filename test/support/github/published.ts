import { readFileSync } from "node:fs";

/** Computes on first use and keeps the result: GitHub's descriptions of itself run to megabytes. */
export function lazy(compute) {
  let kept;
  return () => (kept ??= { value: compute() }).value;
}

// By path, because these packages' entry points load every edition of the API at once.
export const readPublished = (path) =>
  readFileSync(new URL(`../../../node_modules/@octokit/${path}`, import.meta.url), "utf8");
export const publishedJson = (path) => lazy(() => JSON.parse(readPublished(path)));

export const follow = (document, node) =>
  node?.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((at, key) => at[key], document)
    : node;
