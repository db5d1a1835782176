import { diffTexts } from "../core/diff.js";
import type { Finding } from "../core/finding.js";
import { checksId } from "../core/repair.js";
import { keyHint } from "../models/choose.js";
import { commandId, tailOf } from "../oracles/commands.js";
import { pathsNeedingSignOff } from "../triage/human-domain.js";
import { benchOf, criticsOf, fixersAmong, withVerifierApart } from "./pick-models.js";
import { declarationsIn } from "./declarations.js";
import { logCharacters } from "./fix-context.js";
import type { Job } from "./job.js";
import { missedByCommand } from "./missing.js";
import { lineAfter } from "./patch.js";
import { declarationsAt, restsOnSorry } from "./proof.js";
import { passes } from "./repeat.js";
import { findingsLike } from "./scan.js";
import { kindOfTarget } from "./targets.js";

/** A job before it has a target. */
export type Site = Omit<Job, "target" | "kind" | "verifier" | "fixers" | "critics"> & {
  /** The files that only proofs have edited so far. */
  proved: string[];
};

/** The target as it stands now, what can verify its fix, and the cure where nothing can. */
type Survey = Pick<Job, "target" | "verifier" | "edited" | "declarations" | "missing"> & { lack?: string };

const runItLocally = "Run `converge fix` in a checkout, where the repository's commands can run.";

const commandNotFound = 127;

async function surveyCommand(site: Site, target: Finding): Promise<Survey | undefined> {
  const unverifiable = (lack: string): Survey => ({ target, verifier: "none", lack });
  const result = site.baseline.find(({ name }) => commandId(name) === target.id);
  if (!result || !site.sandbox) return unverifiable(runItLocally);
  if (result.passed) return undefined;
  const detail = tailOf(result.output, logCharacters);
  if (result.exitCode === commandNotFound)
    return unverifiable(`The command was not found, so install it first: ${tailOf(detail, 400)}`);
  if (await passes(site, result.name))
    return unverifiable(
      `The ${result.name} command is flaky: it failed, and then passed on the same code. Make it reliable first.`,
    );

  const missing = await site.sandbox.missing();
  const missed = missedByCommand(result.output, missing);
  if (!missed) return { target: { ...target, detail }, verifier: "oracle", missing };
  return unverifiable(
    `The ${result.name} command needs ${missed}, so it may fail only in Converge's copy. Have the command supply that.`,
  );
}

/** The target at the lines where the kept fixes leave it. Where they edit those, its suggestion no longer fits. */
async function afterKept({ head, kept }: Site, target: Finding): Promise<Pick<Survey, "target" | "edited">> {
  const text = kept.get(target.path);
  if (text === undefined) return { target };
  const hunks = diffTexts((await head.read([target.path])).get(target.path) ?? "", text);
  const length = (target.endLine ?? target.line) - target.line + 1;
  const lines = Array.from({ length }, (_, index) => lineAfter(hunks, target.line + index));
  const [line] = lines;
  if (line === undefined || lines.some((each, index) => each !== line + index))
    return { target: { ...target, suggestion: undefined }, edited: true };
  return { target: { ...target, line, endLine: target.endLine && line + length - 1 } };
}

async function surveyProof(site: Site, asked: Finding): Promise<Survey | undefined> {
  const { target, edited } = await afterKept(site, asked);
  const unverifiable = (lack: string): Survey => ({ target, verifier: "none", lack });
  const { compile } = site.config.commands;
  if (!compile) return unverifiable("Set `commands.compile`, as to `lake build`: only Lean can verify a proof.");
  if (!site.sandbox) return unverifiable(runItLocally);
  // Lean has found every declaration that a kept proof edits to be complete.
  if (edited && site.proved.includes(target.path)) return undefined;

  const declarations = await declarationsIn(site, target.path);
  if (declarations === "unbuilt")
    return unverifiable(`\`${compile}\` does not compile ${target.path}. Add the file to the build.`);
  if (declarations === "failed")
    return unverifiable(
      `\`${compile}\` stops before Lean can list what ${target.path} declares, so no proof can be checked.`,
    );
  const own = declarationsAt(declarations, [target.line]);
  if (site.kept.has(target.path) && own.length > 0 && !own.some(restsOnSorry)) return undefined;
  if (!own.some(restsOnSorry) || own.some(({ statement }) => statement === ""))
    return unverifiable("This `sorry` is not a missing proof, so only its author can say what belongs there.");
  // Lean accepts any value of the right type, so a model must say whether it is the one that is meant.
  return { target, declarations, verifier: own.some(({ data }) => data === "") ? "brand" : "oracle" };
}

const byBrand = async (site: Site, target: Finding): Promise<Survey> => ({
  ...(await afterKept(site, target)),
  verifier: "brand",
});

async function surveyFinding(site: Site, target: Finding): Promise<Survey | undefined> {
  // An error from the repository's own linter is beyond the built-in oracles.
  if ((await findingsLike(site, target, new Map())).length === 0) return byBrand(site, target);
  const now = await findingsLike(site, target, site.kept);
  const found =
    now.findLast(({ quote }) => quote === target.quote) ??
    now.find(({ id }) => id === target.id) ??
    (target.source === "lint" ? now.find(({ title }) => title !== target.title) : undefined);
  // A stored finding may lack its rule.
  if (found && kindOfTarget(found) === "proof") return surveyProof(site, { ...target, rule: found.rule });
  return found && { target: { ...found, id: target.id }, verifier: "oracle" };
}

function survey(site: Site, target: Finding): Survey | undefined | Promise<Survey | undefined> {
  if (target.source === "secrets") return { target, verifier: "none", lack: target.detail };
  const [reserved] = pathsNeedingSignOff(
    site.change.files.filter(({ path }) => path === target.path),
    site.config,
    "",
  );
  if (reserved)
    return { target, verifier: "none", lack: `${reserved.path} (${reserved.why}) is for a person to change.` };
  if (kindOfTarget(target) === "proof") return surveyProof(site, target);
  if (target.source === "command" && target.id !== checksId) return surveyCommand(site, target);
  if (target.source === "lint" || target.source === "leftovers") return surveyFinding(site, target);
  return byBrand(site, target);
}

/** Who would fix a target and what would verify it; undefined where it is already gone. */
export async function jobFor(site: Site, asked: Finding): Promise<(Job & { lack?: string }) | undefined> {
  const surveyed = await survey(site, asked);
  if (!surveyed) return undefined;

  const authors = site.authorship.brands;
  const bench = benchOf(site.available, site.config);
  const critics = criticsOf(bench, authors);
  const checkable = surveyed.verifier === "brand" ? bench.filter(({ brand }) => criticsOf(critics, [brand])[0]) : bench;
  const fixers = fixersAmong(checkable, authors);
  const models = surveyed.verifier === "brand" ? withVerifierApart(fixers, critics) : { fixers, critics };
  const job = { ...site, ...surveyed, ...models, kind: kindOfTarget(surveyed.target) };
  if (job.verifier !== "brand" || job.fixers.length > 0) return job;
  const hint = keyHint([...authors, ...bench.map(({ brand }) => brand)]);
  return {
    ...job,
    verifier: "none",
    lack: `With no oracle, one brand must write the fix and another verify it. ${hint}`,
  };
}
