import { ConvergeError } from "../core/errors.js";
import { isBot } from "../core/snapshot.js";
import { gatePull } from "../engine/pull/run.js";
import { jsonReport, toJson } from "../report/json.js";
import { renderPlan, renderReport } from "../report/terminal.js";
import { connectGitHub } from "./github.js";
import { colors, exitCodes, withDeps, warn } from "./terminal.js";

const reference =
  /^(?:(?:https?:\/\/)?(?<host>[^/]+)\/)?(?<owner>[\w.-]+)\/(?<repo>[\w.-]+)(?:#|\/pull\/)(?<number>\d{1,9})(?:[/?#].*)?$/i;

export async function prCommand(name: string, { post, json }: { post?: boolean; json?: boolean }): Promise<number> {
  const { host, owner, repo, number } = reference.exec(name.trim())?.groups ?? {};
  if (!owner || !repo)
    throw new ConvergeError(`"${name}" does not name a pull request. Give its URL, or owner/repo#123.`);
  const github = connectGitHub(owner, repo, host?.toLowerCase());
  const subject = `${owner}/${repo}#${number}`;

  const retry = { tries: 3, pause: 500, longestWait: 60_000 };
  const outcome = await withDeps((deps) =>
    gatePull(
      { number: Number(number) },
      { ...deps, github, retry, warn, dryRun: !post, pushesStartCi: true, yieldsTo: isBot },
    ),
  );
  if (outcome.kind === "closed")
    throw new ConvergeError(`${subject} is closed, so nothing is posted. Leave out --post to judge it.`);
  if (outcome.kind === "busy") throw new ConvergeError(`A workflow run is at work on ${subject}. Try again shortly.`);
  if (outcome.kind === "yielded") {
    throw new ConvergeError(
      `${outcome.to} keeps the summary of ${subject}. Leave out --post, or comment \`/converge\` there.`,
    );
  }

  const { report, plan } = outcome;
  if (json) console.log(toJson({ ...jsonReport(report), plan }, 2));
  else console.log([renderReport(report, subject, colors), ...(post ? [] : [renderPlan(plan)])].join("\n\n"));
  return exitCodes[report.verdict];
}
