import { ConvergeError } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { checksId, type TargetKind } from "../core/repair.js";
import { commandId, tailOf } from "../oracles/commands.js";
import type { Scrub } from "../oracles/secrets/redact.js";
import { oracleSources } from "../oracles/table.js";
import { listSome } from "../text/words.js";
import { logCharacters } from "./fix-context.js";

/** What keeps code from parsing or compiling comes first, since nothing after it can be verified until it is fixed. */
const sourceOrder = ["secret", "leftovers", "lint", "proof", "command", "panel"];
const commandOrder = [commandId("compile"), commandId("test"), commandId("lint"), checksId];

const fixedAs = ({ source }: Finding) => oracleSources.get(source)?.fixAs;

export function kindOfTarget(target: Finding): TargetKind {
  if (target.rule === "sorry") return "proof";
  if (target.id === checksId || target.id === commandId("test")) return "test";
  return fixedAs(target) ?? (target.source === "panel" ? "panel" : "lint");
}

/** Within a file the last line comes first, but for proofs: one can rest only on those above it. */
export function sortTargets(targets: Finding[]): Finding[] {
  const isProof = (target: Finding) => kindOfTarget(target) === "proof";
  const stage = (target: Finding) =>
    sourceOrder.indexOf(isProof(target) ? "proof" : (fixedAs(target) ?? target.source));
  return targets.toSorted(
    (a, b) =>
      stage(a) - stage(b) ||
      commandOrder.indexOf(a.id) - commandOrder.indexOf(b.id) ||
      a.path.localeCompare(b.path, "en") ||
      (isProof(a) ? a.line - b.line : b.line - a.line),
  );
}

/** The open finding that `id` names, or else all that block. */
export function targetsAmong(findings: Finding[], id: string | undefined): Finding[] {
  if (id === undefined) return findings.filter(({ blocking }) => blocking);
  const named = findings.filter((finding) => finding.id === id);
  if (named.length > 0) return named;
  const ids = findings.map((finding) => finding.id);
  const open = ids.length > 0 ? `Name one of: ${listSome(ids, 10)}.` : "There are no open findings.";
  throw new ConvergeError(`No open finding has the id ${id}. ${open}`);
}

/** Failed checks make one target, since the jobs of a matrix mostly fail for one reason. */
export async function checksTarget(checks: { name: string; log: string }[], scrub: Scrub): Promise<Finding> {
  const tails = await Promise.all(
    checks.map(async ({ name, log }) => `${name}:\n${tailOf(await scrub(log), logCharacters)}`),
  );
  return {
    id: checksId,
    source: "command",
    path: "",
    line: 0,
    severity: "high",
    blocking: true,
    title: `Failed in CI: ${listSome(checks.map(({ name }) => name))}`,
    detail: tails.join("\n\n"),
    state: "open",
  };
}
