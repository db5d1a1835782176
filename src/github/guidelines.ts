import { z } from "zod";
import { isGuideline, type Policy } from "../core/policy.js";
import { withImports } from "../guidelines/imports.js";
import { readTexts } from "./blobs.js";
import type { GitHub } from "./client.js";
import { readFields } from "./fields.js";
import { fragment, selectionOf } from "./selection.js";

/** The shallowest are listed. Two hundred take one request. */
const mostFolders = 1000;

/** An object of another type comes empty. */
const oneOf = <T extends z.ZodType>(object: T) => z.union([object, z.strictObject({}), z.null()]);

const Names = oneOf(fragment("Tree", { entries: z.array(z.object({ name: z.string() })) }));

type Content = { text?: string | null; entries?: { name: string; object: Content }[] } | null;

const File = fragment("Blob", { text: z.string().nullable() });

/** A file, or a folder with the files in it, down to `depth` folders below. */
function contentTo(depth: number): z.ZodType<Content> {
  const object = depth > 0 ? contentTo(depth - 1) : oneOf(File);
  return oneOf(z.union([File, fragment("Tree", { entries: z.array(z.object({ name: z.string(), object })) })]));
}

function atHead<T>(github: GitHub, paths: string[], schema: z.ZodType<T>): Promise<(T | undefined)[]> {
  const textOf = (path: string) => `object(expression: ${JSON.stringify(`HEAD:${path}`)}) ${selectionOf(schema)}`;
  return readFields(
    github,
    paths.map((path) => ({ text: () => textOf(path), schema, weight: 1 })),
  );
}

function foldersAbove(paths: string[]): string[] {
  const folders = new Set(["", ".github"]);
  for (const path of paths) for (const { index } of path.matchAll(/\//g)) folders.add(path.slice(0, index));
  return [...folders].sort((a, b) => a.split("/").length - b.split("/").length).slice(0, mostFolders);
}

function placesAt(path: string): string[] {
  if (/(^|\/)\.cursor$/.test(path))
    return ["rules", "BUGBOT.md", "Bugbot.md", "bugbot.md"].map((name) => `${path}/${name}`);
  if (/(^|\/)\.claude$/.test(path)) return ["CLAUDE.md", "Claude.md", "claude.md"].map((name) => `${path}/${name}`);
  return path === ".github/instructions" || isGuideline(path) ? [path] : [];
}

/** The files and folders of the default branch that can hold guidelines for these changed paths. */
export async function listGuidelines(github: GitHub, changed: string[]): Promise<string[]> {
  const folders = foldersAbove(changed);
  const listings = await atHead(github, folders, Names);
  return folders.flatMap((folder, index) => {
    const entries = listings[index]?.entries ?? [];
    return entries.flatMap(({ name }) => placesAt(folder ? `${folder}/${name}` : name));
  });
}

function textsIn(path: string, content: Content | undefined): [string, string][] {
  if (content?.entries) return content.entries.flatMap(({ name, object }) => textsIn(`${path}/${name}`, object));
  return content?.text === undefined ? [] : [[path, content.text ?? "\0"]];
}

/** GraphQL gives no text for UTF-16, so such a file is downloaded and decoded, as it is from git. */
async function decoded(github: GitHub, texts: Policy, isWanted: (path: string) => boolean): Promise<Policy> {
  const paths = [...texts.keys()].filter((path) => texts.get(path) === "\0" && isWanted(path));
  const files = await readTexts(github, "HEAD", paths);
  return new Map([...texts, ...paths.map((path, index) => [path, files[index]?.text ?? "\0"] as const)]);
}

/** The policy, with what `listGuidelines` found. It takes no request where the policy has all of that. */
export async function readGuidelines(github: GitHub, policy: Policy, places: string[]): Promise<Policy> {
  async function read(paths: string[]): Promise<Policy> {
    const contents = await atHead(github, paths, contentTo(4));
    return new Map(paths.flatMap((path, index) => textsIn(path, contents[index])));
  }
  const found = await read([...new Set(places)].filter((path) => !policy.has(path)));
  const readImports = async (paths: string[]) => decoded(github, await read(paths), (path) => paths.includes(path));
  return withImports(await decoded(github, new Map([...policy, ...found]), isGuideline), readImports);
}
