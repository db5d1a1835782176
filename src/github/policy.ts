import { z } from "zod";
import {
  configPaths,
  configText,
  misnamedConfigs,
  ownerConfigKey,
  policyPaths,
  type OwnerConfig,
  type Policy,
} from "../core/policy.js";
import { query, type GitHub } from "./client.js";

const folders = { root: "", github: ".github", workflows: ".github/workflows" };

const fileFields = (paths: string[]) =>
  paths.map((path, index) => `f${index}: object(expression: "HEAD:${path}") { ... on Blob { text } }`).join("\n");

/** A binary file has no text. */
const filesShape = (paths: string[]) =>
  z.object(
    Object.fromEntries(paths.map((_, index) => [`f${index}`, z.object({ text: z.string().nullish() }).nullable()])),
  );

const Folder = z.object({ entries: z.array(z.object({ name: z.string() })).nullish() }).nullable();

const ownerField = `shared: repository(owner: $owner, name: ".github") { ${fileFields(configPaths)} }`;

/** The fields of a query, at its top, that read the default branch's rules. */
export const policyFields = `${ownerField}
  files: repository(owner: $owner, name: $repo) { ${fileFields(policyPaths)} }
  folders: repository(owner: $owner, name: $repo) { ${Object.entries(folders)
    .map(([name, path]) => `${name}: object(expression: "HEAD:${path}") { ... on Tree { entries { name } } }`)
    .join("\n")} }`;

export const RawPolicy = z.object({
  shared: filesShape(configPaths).nullable(),
  files: filesShape(policyPaths),
  folders: z.object({ root: Folder, github: Folder, workflows: Folder }),
});
export type RawPolicy = z.infer<typeof RawPolicy>;

const textsOf = (files: RawPolicy["shared"], paths: string[]) =>
  new Map(
    paths.flatMap((path, index) => {
      const blob = files?.[`f${index}`];
      return blob ? [[path, blob.text ?? "\0"] as const] : [];
    }),
  );

export const namesIn = (folder: z.infer<typeof Folder>): string[] => folder?.entries?.map(({ name }) => name) ?? [];

function ownerConfigOf(shared: RawPolicy["shared"]): { state: OwnerConfig; text?: string } {
  const text = configText(textsOf(shared, configPaths));
  return { state: !shared ? "unseen" : text === undefined ? "none" : "read", text };
}

export function policyOf({ shared, files, folders }: RawPolicy): { policy: Policy; ownerConfig: OwnerConfig } {
  const policy = textsOf(files, policyPaths);
  const listed = [...namesIn(folders.root), ...namesIn(folders.github).map((name) => `.github/${name}`)];
  for (const path of misnamedConfigs(listed)) policy.set(path, "");
  const { state, text } = ownerConfigOf(shared);
  // In the owner's `.github` repository itself, the two are one file.
  return {
    policy: text === undefined || text === configText(policy) ? policy : policy.set(ownerConfigKey, text),
    ownerConfig: state,
  };
}

export async function readOwnerConfig(github: GitHub): Promise<{ state: OwnerConfig; text?: string }> {
  const text = `query($owner: String!) { ${ownerField} }`;
  return ownerConfigOf((await query(github, text, {}, RawPolicy.pick({ shared: true }))).shared);
}
