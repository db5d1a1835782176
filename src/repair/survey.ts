import type { Finding } from "../core/finding.js";
import { checksId } from "../core/repair.js";
import { keyHint } from "../models/choose.js";
import { commandId, runCommands, tailOf } from "../oracles/commands.js";
import { humanDomain } from "../triage/human-domain.js";
import { benchOf, criticsOf, fixersAmong } from "./crew.js";
import { logCharacters } from "./dossier.js";
import type { Job } from "./job.js";
import { stacked } from "./patch.js";
import { findingsLike } from "./scan.js";
import { kindOfTarget } from "./targets.js";

/** A job before it has a target. */
export type Site = Omit<Job, "target" | "kind" | "verifier" | "fixers" | "critics">;

/** The target as it stands now, what can verify its fix, and the cure where nothing can. */
type Survey = Pick<Job, "target" | "verifier"> & { lack?: string };

const runItLocally = "Run `converge fix` in a checkout, where the repository's commands can run.";

function surveyCommand({ baseline }: Site, target: Finding): Survey | undefined {
  const result = baseline.find(({ name }) => commandId(name) === target.id);
  if (!result) return { target, verifier: "none", lack: runItLocally };
  if (result.passed) return undefined;
  const detail = tailOf(result.output, logCharacters);
  if (result.ending !== "exited with 127") return { target: { ...target, detail }, verifier: "oracle" };
  return { target, verifier: "none", lack: `The command was not found, so install it first: ${tailOf(detail, 200)}` };
}

/** A build passes for any file that it leaves out, so it must first be seen to fail on this one. */
async function whyNoProofChecker({ sandbox, config, kept, baseline, budget }: Site, { path }: Finding) {
  if (!config.commands.compile) return "Set `commands.compile`, as to `lake build`: only Lean can verify a proof.";
  if (!sandbox) return runItLocally;
  if (!baseline[0]?.passed) return undefined;
  const compileOnly = { ...config, commands: { ...config.commands, test: undefined, lint: undefined } };
  const [result] = await runCommands(
    sandbox,
    compileOnly,
    budget.scrub,
    stacked(kept, new Map([[path, "example : False := (\n"]])),
  );
  return result?.passed ? `\`${result.command}\` does not compile ${path}. Add the file to the build.` : undefined;
}

async function surveyFinding(site: Site, target: Finding): Promise<Survey | undefined> {
  // An error from the repository's own linter is beyond the built-in oracles.
  if ((await findingsLike(site, target, new Map())).length === 0) return { target, verifier: "brand" };
  const now = await findingsLike(site, target, site.kept);
  const found = now.findLast(({ quote }) => quote === target.quote) ?? now.find(({ id }) => id === target.id);
  if (!found) return undefined;
  const lack = kindOfTarget(target) === "proof" ? await whyNoProofChecker(site, target) : undefined;
  return { target: { ...found, id: target.id }, verifier: lack ? "none" : "oracle", lack };
}

function survey(site: Site, target: Finding): Survey | undefined | Promise<Survey | undefined> {
  if (target.source === "secrets") return { target, verifier: "none", lack: target.detail };
  const [reserved] = humanDomain(
    site.change.files.filter(({ path }) => path === target.path),
    site.config,
    "",
  );
  if (reserved)
    return { target, verifier: "none", lack: `${reserved.path} (${reserved.why}) is for a person to change.` };
  if (target.source === "command" && target.id !== checksId) return surveyCommand(site, target);
  if (target.source === "lint" || target.source === "leftovers") return surveyFinding(site, target);
  return { target, verifier: "brand" };
}

/** Who would fix a target and what would verify it; undefined where it is already gone. */
export async function jobFor(site: Site, asked: Finding): Promise<(Job & { lack?: string }) | undefined> {
  const surveyed = await survey(site, asked);
  if (!surveyed) return undefined;

  const authors = site.authorship.brands;
  const bench = benchOf(site.available, site.config);
  const critics = criticsOf(bench, authors);
  const checkable = surveyed.verifier === "brand" ? bench.filter(({ brand }) => criticsOf(critics, [brand])[0]) : bench;
  const job = { ...site, ...surveyed, kind: kindOfTarget(asked), critics, fixers: fixersAmong(checkable, authors) };
  if (job.verifier !== "brand" || checkable.length > 0) return job;
  const hint = keyHint([...authors, ...bench.map(({ brand }) => brand)]);
  return {
    ...job,
    verifier: "none",
    lack: `With no oracle, one brand must write the fix and another verify it. ${hint}`,
  };
}
