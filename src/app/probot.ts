import { Probot, ProbotOctokit } from "probot";
import { probotLog, type Log } from "./log.js";
import type { Settings } from "./settings.js";

export function probotOf({ appId, privateKey, secret, baseUrl }: Settings, log: Log): typeof Probot {
  // Probot's retries would repeat a write that may have happened. The engine reads again first.
  const Octokit = ProbotOctokit.defaults((options: object) => ({
    ...options,
    retry: { enabled: false },
    throttle: { enabled: false },
  }));
  return Probot.defaults({ appId, privateKey, secret, baseUrl, Octokit, log: probotLog(log) });
}
