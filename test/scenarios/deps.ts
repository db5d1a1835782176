import { Octokit } from "@octokit/core";
import { githubOf } from "../../src/github/client.js";
import { modelsFrom } from "../../src/models/index.js";

const silent = () => {};

/** The engine as the App would run it, in this process and on a clock that a test can move. */
export function engineDeps(gh, env, more = {}) {
  const log = { debug: silent, info: silent, warn: silent, error: silent };
  const client = new Octokit({ auth: gh.tokenFor("app", more), baseUrl: gh.url, log });
  return {
    github: githubOf(client, gh.owner, gh.repo),
    models: modelsFrom(env),
    env,
    now: () => Date.now() + gh.clockOffset,
    progress: silent,
    warn: silent,
    retry: { tries: 3, pause: 1, longestWait: 2000 },
    pushesStartCi: true,
    ...more,
  };
}
