import { git } from "../git/git.js";

/** The repository that `origin` names. A remote that is a path has no host. */
export async function remoteOf(root: string): Promise<{ host?: string; owner: string; repo: string } | undefined> {
  const url = (await git(root, ["remote", "get-url", "origin"]).catch(() => "")).trim();
  const [, host, owner, repo] = /([\w.-]+)(?::\d+)?[:/]([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url) ?? [];
  return owner && repo ? { host: /^(\.|\/|file:)/.test(url) ? undefined : host, owner, repo } : undefined;
}
