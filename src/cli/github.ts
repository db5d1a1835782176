import { Octokit } from "@octokit/core";
import { ConvergeError } from "../core/errors.js";
import { git } from "../git/git.js";
import { githubOf, type GitHub } from "../github/client.js";

export const tokenFrom = (env: NodeJS.ProcessEnv): string | undefined =>
  env.GITHUB_TOKEN?.trim() || env.GH_TOKEN?.trim() || undefined;

/** The token goes only to the operator's API, never to a host that an argument names. */
export function connectGitHub(owner: string, repo: string, host?: string): GitHub {
  const auth = tokenFrom(process.env);
  if (!auth)
    throw new ConvergeError(
      "GitHub's API needs a token. Set GITHUB_TOKEN, for example to the output of `gh auth token`.",
    );
  const baseUrl = process.env.GITHUB_API_URL?.trim().replace(/\/+$/, "") || undefined;
  if (host && host.replace(/^www\./, "") !== "github.com" && !baseUrl) {
    throw new ConvergeError(`For ${host}, set GITHUB_API_URL to its API, such as https://${host}/api/v3.`);
  }
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  return githubOf(new Octokit({ auth, baseUrl, log }), owner, repo);
}

/** The repository that `origin` names. A remote that is a path has no host. */
export async function remoteOf(root: string): Promise<{ host?: string; owner: string; repo: string } | undefined> {
  const url = (await git(root, ["remote", "get-url", "origin"]).catch(() => "")).trim();
  const [, host, owner, repo] = /([\w.-]+)(?::\d+)?[:/]([\w.-]+)\/([\w.-]+?)(?:\.git)?\/?$/.exec(url) ?? [];
  return owner && repo ? { host: /^(\.|\/|file:)/.test(url) ? undefined : host, owner, repo } : undefined;
}

/** Whether `origin` is on Enterprise Server. A name with no domain is more likely an SSH alias or a local mirror. */
export async function isEnterpriseServer(root: string): Promise<boolean> {
  const host = (await remoteOf(root))?.host ?? "";
  return /\.[a-z]+$/i.test(host) && !/(^|\.)(github\.com([.-]|$)|ghe\.com$)/i.test(host);
}
