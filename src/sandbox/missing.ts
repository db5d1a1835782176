import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Missing } from "../core/sandbox.js";
import { git } from "../git/git.js";
import type { Places } from "./checkout.js";

const isEnvFile = (path: string) => /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env|\.envrc)$/.test(path);

async function variablesIn(file: string): Promise<string[]> {
  const text = await readFile(file, "utf8").catch(() => "");
  return text.match(/(?<=^(?:export )?)[A-Z_][A-Z\d_]*(?= ?=)/gm) ?? [];
}

/** What a command has in the user's tree and shell (`theirs`), and not in the copy (`ours`). Only names are given. */
export async function missingFrom(
  { tree, copy }: Places,
  theirs: NodeJS.ProcessEnv,
  ours: NodeJS.ProcessEnv,
): Promise<Missing> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  // A bare clone has no files to list.
  const ignored = (await git(tree, args, { accept: [128] })).split("\0");
  const files = ignored.filter((path) => path && !existsSync(join(copy, path)));
  const inFiles = await Promise.all(files.filter(isEnvFile).map((path) => variablesIn(join(tree, path))));
  const variables = [...new Set([...Object.keys(theirs), ...inFiles.flat()])];
  return { files, variables: variables.filter((name) => ours[name] === undefined) };
}
