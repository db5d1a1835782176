import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { remoteOf } from "../remote.js";
import { workflowPaths, type Files } from "./upgrade.js";

export const readText = (root: string, path: string): Promise<string | undefined> =>
  readFile(join(root, path), "utf8").catch(() => undefined);

export async function readWorkflows(root: string): Promise<Files> {
  const files: Files = new Map();
  for (const path of workflowPaths) {
    const text = await readText(root, path);
    if (text !== undefined) files.set(path, text);
  }
  return files;
}

/** Whether `origin` is on Enterprise Server. A name with no domain is more likely an SSH alias or a local mirror. */
export async function isEnterpriseServer(root: string): Promise<boolean> {
  const host = (await remoteOf(root))?.host ?? "";
  return /\.[a-z]+$/i.test(host) && !/(^|\.)(github\.com([.-]|$)|ghe\.com$)/i.test(host);
}
