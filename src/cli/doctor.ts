import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { z } from "zod";
import { configOf, ownerConfigNote } from "../config/layers.js";
import { defaultConfig, type Config } from "../config/schema.js";
import { messageOf } from "../core/errors.js";
import { configPaths, configText, isGuideline, misnamedConfigs, ownerConfigKey } from "../core/policy.js";
import { statusContext } from "../core/snapshot.js";
import { requiresGate } from "../gate/counting.js";
import { defaultBranch, openRepository, resolveCommit } from "../git/branch.js";
import { listFiles, pathsDiffering, readPolicy } from "../git/policy.js";
import { get } from "../github/client.js";
import { describeError } from "../github/errors.js";
import { listOpenPulls } from "../github/open-pulls.js";
import { readOwnerConfig } from "../github/policy.js";
import { readBranchRules } from "../github/rules.js";
import { readPull } from "../github/snapshot.js";
import { surveyGuidelines } from "../guidelines/survey.js";
import { brandsOf, keyHint, resolveModel } from "../models/choose.js";
import type { Models } from "../models/types.js";
import { findGitleaks, installGitleaks } from "../oracles/secrets/install.js";
import { ReviewAnswer } from "../panel/trio.js";
import { allowsUnconfined } from "../sandbox/probe.js";
import { plainLine } from "../text/escape.js";
import { listSome } from "../text/words.js";
import { checkSandbox } from "./doctor-sandbox.js";
import { connectGitHub, isEnterpriseServer, remoteOf, tokenFrom } from "./github.js";
import { howToProve, howToRequire } from "./init.js";
import { colors, withDeps } from "./terminal.js";
import { missingProgramOf, suggestTestFile } from "./test-runner.js";
import { gateSteps, parseWorkflow, readText, readWorkflows, type Workflow } from "./workflows/read.js";
import { neededPermissions, relayPath, sweepPath, unknownAction, workflowPath } from "./workflows/templates.js";
import { upgradeWorkflows } from "./workflows/upgrade.js";

/** A `problem` stops Converge from doing its job. With a `note` it works, but could do better. */
type Diagnosis = { topic: string; finding: string } & ({ level: "ok" } | { level: "note" | "problem"; fix: string });

const diagnosing = (topic: string) => ({
  ok: (finding: string): Diagnosis => ({ topic, level: "ok", finding }),
  note: (finding: string, fix: string): Diagnosis => ({ topic, level: "note", finding, fix }),
  problem: (finding: string, fix: string): Diagnosis => ({ topic, level: "problem", finding, fix }),
});

export async function doctorCommand(dir: string, { fix }: { fix?: boolean }): Promise<number> {
  const { root } = await openRepository(dir);
  const diagnoses = await withDeps(async ({ models, env, progress }) => {
    progress("Checking the set-up");
    const { config, diagnoses: ofConfig } = await checkConfig(root);
    const others = [
      checkGuidelines(root),
      checkWorkflows(root),
      checkModels(models, config),
      checkProofs(root, config, env),
      checkGitleaks(env, fix),
      checkGitHub(root),
    ];
    return [ofConfig, ...(await Promise.all(others))].flat();
  });
  console.log(diagnoses.map(render).join("\n"));
  return diagnoses.some(({ level }) => level === "problem") ? 1 : 0;
}

async function checkGitleaks(env: NodeJS.ProcessEnv, install = false): Promise<Diagnosis> {
  const { ok, note, problem } = diagnosing("gitleaks");
  try {
    const path = install ? await installGitleaks(env) : findGitleaks(env);
    return path
      ? ok(path)
      : note("Not found, so secretlint scans, which knows fewer kinds of secret.", "Run `converge doctor --fix`.");
  } catch (error) {
    return problem("Not installed.", messageOf(error));
  }
}

function render(diagnosis: Diagnosis): string {
  const { level, topic, finding } = diagnosis;
  const paint = { ok: colors.green, note: colors.yellow, problem: colors.red }[level];
  const line = `${paint(level.padEnd(8))} ${topic.padEnd(9)} ${plainLine(finding)}`;
  return level === "ok" ? line : `${line}\n${" ".repeat(19)}${plainLine(diagnosis.fix)}`;
}

/** The config that applies, or the defaults if it is broken. */
async function checkConfig(root: string): Promise<{ config: Config; diagnoses: Diagnosis[] }> {
  const { ok, problem } = diagnosing("config");
  const [policy, owner] = await Promise.all([localPolicy(root), checkOwnerConfig(root)]);
  if (owner.text !== undefined) policy.set(ownerConfigKey, owner.text);
  try {
    const finding = configText(policy) === undefined ? "This repository has none." : "It is valid.";
    return { config: configOf(policy), diagnoses: [ok(finding), owner.diagnosis] };
  } catch (error) {
    const fault = problem(messageOf(error), "Correct it. docs/config.md lists every key.");
    return { config: defaultConfig, diagnoses: [fault, owner.diagnosis] };
  }
}

/** Goes by the folders' listings, since a disk may open Converge.yml as converge.yml, and GitHub does not. */
async function localPolicy(root: string): Promise<Map<string, string>> {
  const list = async (folder: string) =>
    (await readdir(join(root, folder)).catch(() => [])).map((name) => posix.join(folder, name));
  const paths = (await Promise.all([".", ".github"].map(list))).flat();
  const found = [...configPaths.filter((path) => paths.includes(path)), ...misnamedConfigs(paths)];
  return new Map(await Promise.all(found.map(async (path) => [path, (await readText(root, path)) ?? ""] as const)));
}

async function checkOwnerConfig(root: string): Promise<{ text?: string; diagnosis: Diagnosis }> {
  const { ok, note } = diagnosing("owner");
  const unread = { diagnosis: note("The owner's config was not read.", 'See the line "access".') };
  const remote = await remoteOf(root);
  if (!remote) return unread;
  try {
    const github = connectGitHub(remote.owner, remote.repo, remote.host);
    const { state, text } = await readOwnerConfig(github);
    if (state !== "read") return { diagnosis: ok(ownerConfigNote(state)) };
    const Visibility = z.object({ private: z.boolean() });
    const home = await get(github, "GET /repos/{owner}/{repo}", { repo: ".github" }, Visibility);
    if (!home.private) return { text, diagnosis: ok(ownerConfigNote(state)) };
    const diagnosis = note(
      `${ownerConfigNote(state)} That repository is private, so a workflow's own token cannot read it.`,
      "Give the Action a github-token that can, and set require-owner-config. The App must be installed there too.",
    );
    return { text, diagnosis };
  } catch {
    return unread;
  }
}

/** They come from the default branch, as a review's do. */
export async function checkGuidelines(root: string): Promise<Diagnosis[]> {
  const { ok, note } = diagnosing("rules");
  const ref = (await defaultBranch(root)) ?? "HEAD";
  const sha = await resolveCommit(root, ref).catch(() => undefined);
  if (!sha) return [ok("There is no commit yet, and so no guideline.")];
  const [policy, paths, differing] = await Promise.all([
    readPolicy(root, sha),
    listFiles(root, sha),
    pathsDiffering(root, sha),
  ]);
  const { uses, unused } = surveyGuidelines(policy, paths);
  const branch = ref.replace(/^refs\/\w+\//, "");
  const edited = differing.filter((path) => isGuideline(path) || uses.some((use) => use.path === path));
  const diagnoses = [
    ...uses.map(({ summary, fix }) => (fix ? note(summary, fix) : ok(summary))),
    ...unused.map(({ path, why }) =>
      note(`${path} is not used: ${why}.`, "If reviews should follow it, see the guidelines in docs/context.md."),
    ),
  ];
  if (edited.length > 0) {
    const fix = `Reviews follow ${branch}, so an edit counts once it is there.`;
    diagnoses.push(note(`The working tree differs from ${branch} in ${listSome(edited)}.`, fix));
  }
  return diagnoses.length > 0 ? diagnoses : [ok(`${branch} has no guidelines, such as REVIEW.md or AGENTS.md.`)];
}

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

/** Where a finding will come with a test, and where it will not. */
export async function checkProofs(root: string, config: Config, env: NodeJS.ProcessEnv): Promise<Diagnosis[]> {
  const { ok, note } = diagnosing("proofs");
  const sandbox = await checkSandbox(config, env);
  if (!config.commands.testFile) {
    const suggested = await suggestTestFile(root);
    const fix = suggested
      ? howToProve(suggested)
      : "Set it to a command that runs one test file, with {file} for its path, after any build that it needs.";
    return [note("commands.testFile is not set, so no finding comes with a test.", fix), ...sandbox];
  }
  const workflow = parseWorkflow((await readText(root, workflowPath)) ?? "");
  const [gate] = workflow ? gateSteps(workflow) : [];
  const input = gate && workflow?.jobs[gate.job]?.steps[gate.index]?.with?.["run-commands"];
  // An expression may be true.
  const inAction = /^\s*(true\s*$|\$\{\{)/i.test(typeof input === "string" ? input : String(input === true));
  const missing = await missingProgramOf(config.commands.testFile, root, env);
  const here = missing
    ? note(`They do not run here, as \`${missing}\` was not found.`, "Install it, or correct commands.testFile.")
    : ok(`They run here, with \`${config.commands.testFile}\`.`);
  return [
    sandbox.every(({ level }) => level === "ok") || allowsUnconfined(env)
      ? here
      : note("They do not run here, as there is no sandbox.", 'See the line "sandbox".'),
    inAction
      ? ok("They run in the Action, but never for a fork, and never in the App.")
      : note(
          "They do not run on pull requests. The App never runs them, and the Action only with run-commands.",
          `In ${workflowPath}, check out the code, install its dependencies and set \`run-commands: true\`. See docs/action.md.`,
        ),
    ...sandbox,
  ];
}

function lackingPermissions(workflow: Workflow, job: string): string[] {
  const granted = workflow.jobs[job]?.permissions ?? workflow.permissions ?? {};
  return Object.entries(neededPermissions)
    .filter(([name, level]) =>
      typeof granted === "string" ? granted !== "write-all" : ![level, "write"].includes(granted[name] ?? ""),
    )
    .map(([name, level]) => `${name}: ${level}`);
}

/** It has the critics' own schema, as a vendor can take a simple one and refuse that. */
const probe = {
  name: "probe",
  system: "This is a connection test.",
  context: "",
  task: "Answer with no findings and no need.",
  schema: ReviewAnswer,
};

/** Makes one tiny call to each model, as only that shows that a key works. */
export async function checkModels(models: Models, config: Config): Promise<Diagnosis[]> {
  const keys = diagnosing("keys");
  if (models.available.length === 0) {
    return [
      keys.note(
        "No model key is set here, so a low-risk change passes unread, and a risky one goes to a person.",
        keyHint([]),
      ),
    ];
  }
  const seats = config.panel.seats.map(({ model }) => ({ spec: model, model: resolveModel(models.available, model) }));
  const used = seats.length > 0 ? [...new Set(seats.flatMap(({ model }) => model ?? []))] : models.available;
  // The probe is fixed text, so it holds no secret.
  const redaction = { redact: (text: string) => text, scrub: (text: string) => Promise.resolve(text) };
  const budget = models.open({ tokens: 1_000_000, minutes: 1, ...redaction });
  const answers = await Promise.all(used.map(async (model) => ({ model, answer: await budget.ask(model, probe) })));

  const brands = brandsOf(answers.flatMap(({ model, answer }) => (answer.ok && model.trusted ? model : [])));
  const { ok, note } = diagnosing("brands");
  return [
    ...seats
      .filter(({ model }) => !model)
      .map(({ spec }) => keys.problem(`No key is set for the seat ${spec}.`, "Set it, or remove the seat.")),
    ...answers.map(({ model, answer }) => {
      if (!answer.ok) return keys.problem(`${model.name} gave no answer.`, answer.problem);
      if (model.trusted) return keys.ok(`${model.name} answers.`);
      return keys.note(
        `${model.name} answers, but is small or unknown, so it only advises.`,
        "To vouch for it, list it in CONVERGE_TRUSTED_MODELS.",
      );
    }),
    brands.length > 1
      ? ok(`${brands.join(", ")}: whichever wrote a change, another can review it.`)
      : note(
          brands[0] ? `Only ${brands[0]}, which may not review its own work.` : "No trusted model answers.",
          keyHint(brands),
        ),
  ];
}

async function checkGitHub(root: string): Promise<Diagnosis[]> {
  const access = diagnosing("access");
  const unchecked = "Permissions and the required status were not checked";
  const remote = await remoteOf(root);
  if (!remote) return [access.note(`${unchecked}: no remote is named origin.`, "Add it with `git remote add`.")];
  if (!tokenFrom(process.env)) return [access.note(`${unchecked}: there is no token.`, "Set GITHUB_TOKEN.")];

  const { host, owner, repo } = remote;
  try {
    const github = connectGitHub(owner, repo, host);
    const [{ data }, [pull]] = await Promise.all([
      github.client.request("GET /repos/{owner}/{repo}", github.repo),
      listOpenPulls(github),
    ]);
    const branch = data.default_branch;
    const [rules] = await Promise.all([readBranchRules(github, branch), pull && readPull(github, pull.number)]);
    const status = diagnosing("status");
    return [
      data.permissions?.push === false
        ? access.note(`The token can read ${owner}/${repo}, but not write.`, "`converge pr --post` needs write access.")
        : access.ok(`The token can read what the gate needs in ${owner}/${repo}.`),
      requiresGate(rules)
        ? status.ok(`${branch} requires ${statusContext}.`)
        : status.problem(`${branch} does not require ${statusContext}, so no verdict stops a merge.`, howToRequire),
    ];
  } catch (error) {
    return [access.problem(`${unchecked}.`, describeError(error))];
  }
}
