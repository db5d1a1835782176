import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseDocument } from "yaml";
import { z } from "zod";
import { configProblem } from "../../config/parse.js";
import { configPaths } from "../../core/policy.js";
import { neededPermissions, relayPath, unknownAction, workflowPath } from "../templates.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

const read = (root: string, path: string) => readFile(join(root, path), "utf8").catch(() => undefined);

export const readConfigText = async (root: string): Promise<string | undefined> =>
  (await Promise.all(configPaths.map((path) => read(root, path)))).find((text) => text !== undefined);

export function checkConfig(text: string | undefined): Diagnosis {
  const { ok, problem } = diagnosing("config");
  const fault = configProblem(text);
  if (fault) return problem(fault, "Correct it. docs/config.md lists every key.");
  return ok(text === undefined ? "There is none, so the defaults apply." : "It is valid.");
}

const Permissions = z.union([z.string(), z.record(z.string(), z.string())]).optional();
const Workflow = z.object({
  on: z.record(z.string(), z.unknown()),
  permissions: Permissions,
  jobs: z.record(z.string(), z.object({ permissions: Permissions })),
});

export async function checkWorkflow(root: string): Promise<Diagnosis[]> {
  const { ok, note, problem } = diagnosing("workflow");
  const text = await read(root, workflowPath);
  if (text === undefined)
    return [note(`There is no ${workflowPath}.`, "Run `converge init`, unless this repository has the App.")];
  const document = parseDocument(text);
  const workflow = document.errors.length === 0 ? Workflow.safeParse(document.toJS()).data : undefined;
  const rewrite = "Compare it with what `converge init --force` writes.";
  if (!workflow) return [problem(`${workflowPath} is not a workflow with a map of triggers and jobs.`, rewrite)];

  const granted =
    Object.values(workflow.jobs).find((job) => job.permissions)?.permissions ?? workflow.permissions ?? {};
  const lacking = Object.entries(neededPermissions)
    .filter(([name, level]) =>
      typeof granted === "string" ? granted !== "write-all" : ![level, "write"].includes(granted[name] ?? ""),
    )
    .map(([name, level]) => `${name}: ${level}`);
  const triggers = ["issue_comment", "workflow_run", "schedule"].filter((trigger) => !(trigger in workflow.on));
  const faults = [
    text.includes(unknownAction) &&
      problem(`It still uses ${unknownAction}.`, "Name your copy of Converge and its tag."),
    lacking.length > 0 && problem("It lacks permissions.", `Under \`permissions\`, add ${lacking.join(", ")}.`),
    triggers.length > 0 &&
      problem(`It does not run on ${triggers.join(", ")}, so a pull request can get stuck.`, rewrite),
    (await read(root, relayPath)) === undefined &&
      note("Without the relay, forks and Dependabot wait for the sweep.", "Run `converge init`."),
  ].filter((fault) => fault !== false);
  return faults.length > 0 ? faults : [ok("It has the triggers and permissions that it needs.")];
}
