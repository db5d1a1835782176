import { isEnterpriseServer } from "../github.js";
import { gateSteps, parseWorkflow, readWorkflows, type Workflow } from "../workflows/read.js";
import { neededPermissions, relayPath, sweepPath, unknownAction, workflowPath } from "../workflows/templates.js";
import { upgradeWorkflows } from "../workflows/upgrade.js";
import { diagnosing, type Diagnosis } from "./diagnosis.js";

export async function checkWorkflows(root: string): Promise<Diagnosis[]> {
  const { ok, note, problem } = diagnosing("workflow");
  const update = "Run `converge init`, which keeps your edits.";
  const present = await readWorkflows(root);
  const text = present.get(workflowPath);
  if (text === undefined) {
    return [note(`There is no ${workflowPath}.`, "Run `converge init`, unless this repository has the App.")];
  }
  const canQueue = !(await isEnterpriseServer(root));
  const { files, conflicts } = upgradeWorkflows(present, { canQueue });
  const workflow = parseWorkflow(text);
  const [step] = workflow ? gateSteps(workflow) : [];
  if (!workflow || !step) return [problem("It cannot be checked.", conflicts.join(" "))];

  const isOutOfDate = (path: string) => files.get(path) !== present.get(path);
  const outdated = [
    ...conflicts.map((conflict) => problem("The workflows cannot be checked.", conflict)),
    isOutOfDate(workflowPath) &&
      problem(`${workflowPath} is out of date: its triggers, or the inputs of its job list.`, update),
    isOutOfDate(sweepPath) &&
      problem(`${sweepPath} is missing or out of date, so a pull request can get stuck.`, update),
    isOutOfDate(relayPath) &&
      note(`${relayPath} is missing or out of date, so forks and Dependabot can wait for the sweep.`, update),
  ];
  const ungrouped = "The workflows are out of date: two runs can write to one pull request at once.";
  const lacking = lackingPermissions(workflow, step.job);
  const refs = Object.values(workflow.jobs).flatMap(({ steps }) => steps.filter((each) => each.with?.["list-only"]));
  const faults = [
    text.includes(unknownAction) &&
      problem(`It still uses ${unknownAction}.`, "Name your copy of Converge and its tag: `converge init --action`."),
    lacking.length > 0 && problem("It lacks permissions.", `Under \`permissions\`, add ${lacking.join(", ")}.`),
    refs.some(({ uses }) => uses !== step.action) &&
      note("Its two jobs use different versions of the Action.", `Use ${step.action} in both.`),
    !canQueue &&
      /^\s*queue:/m.test(text) &&
      note("It has `queue: max`, for which Enterprise Server may refuse the whole workflow.", "Remove that line."),
    ...(step.isGrouped ? outdated : [problem(ungrouped, [...conflicts, update].join(" "))]),
  ].filter((fault) => fault !== false);
  if (faults.length > 0) return faults;
  return [ok("The workflows are up to date, with the triggers and permissions that they need.")];
}

function lackingPermissions(workflow: Workflow, job: string): string[] {
  const granted = workflow.jobs[job]?.permissions ?? workflow.permissions ?? {};
  return Object.entries(neededPermissions)
    .filter(([name, level]) =>
      typeof granted === "string" ? granted !== "write-all" : ![level, "write"].includes(granted[name] ?? ""),
    )
    .map(([name, level]) => `${name}: ${level}`);
}
