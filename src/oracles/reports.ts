import { posix } from "node:path";
import { unescape } from "node:querystring";
import { z } from "zod";
import { addedLines, type ChangedFile, type Line } from "../core/change.js";
import { ConvergeError, messageOf } from "../core/errors.js";
import type { Finding } from "../core/finding.js";
import { lintSource } from "./lint/index.js";
import { toFindings, type Draft, type Oracle, type ToolReport } from "./oracle.js";

export const toolReports: Oracle = {
  source: lintSource,
  check: ({ reports, change }) => ({ findings: draftsFor(reports, change.files) }),
};

export const reportFindings = (reports: ToolReport[], files: ChangedFile[]): Finding[] =>
  toFindings(lintSource.name, draftsFor(reports, files));

/** Errors on added lines block and warnings there are advice. The rest is not this change's doing. */
function draftsFor(reports: ToolReport[], files: ChangedFile[]): Draft[] {
  const reported = new Set(reports.map((report) => report.path));
  const added = new Map(files.filter((file) => reported.has(file.path)).map((file) => [file.path, addedLines(file)]));

  // Each job of a matrix says the same thing. Errors come last, so that they replace an equal warning.
  const errorsLast = reports.toSorted((a, b) => Number(a.level === "error") - Number(b.level === "error"));
  const distinct = new Map(errorsLast.map((report) => [[report.path, report.line, report.message].join("\n"), report]));

  const drafts = [...distinct.values()].flatMap((report) => draftOf(report, added.get(report.path) ?? []));
  return drafts.sort((a, b) => a.line - b.line);
}

function draftOf({ tool, path, line, endLine = line, level, rule, message }: ToolReport, added: Line[]): Draft | [] {
  const changed = added.find((candidate) => candidate.line >= line && candidate.line <= Math.max(line, endLine));
  if (!changed) return [];
  const [summary = "", ...more] = message.trim().split(/\r?\n/);
  return {
    subject: `${rule ?? ""} ${summary} ${changed.text}`,
    path,
    line: changed.line,
    blocking: level === "error",
    title: summary,
    detail: [...more, `Reported by ${tool}${rule ? ` (${rule})` : ""}.`].join("\n"),
    quote: changed.text.trim(),
  };
}

const Artifact = z.object({ uri: z.string().optional(), uriBaseId: z.string().optional(), index: z.int().optional() });
const Region = z.object({ startLine: z.int().optional(), endLine: z.int().optional() });
const PhysicalLocation = z.object({ artifactLocation: Artifact.optional(), region: Region.optional() });
const Rule = z.object({ id: z.string(), defaultConfiguration: z.object({ level: z.string().optional() }).optional() });
const Component = z.object({ name: z.string(), rules: z.array(Rule).default([]) });
const Result = z.object({
  ruleId: z.string().optional(),
  ruleIndex: z.int().default(-1),
  kind: z.string().default("fail"),
  level: z.string().optional(),
  message: z.object({ text: z.string().optional() }),
  locations: z.array(z.object({ physicalLocation: PhysicalLocation.optional() })).default([]),
  suppressions: z.array(z.object({ status: z.string().default("accepted") })).nullish(),
  baselineState: z.string().optional(),
});
const SarifRun = z.object({
  tool: z.object({ driver: Component, extensions: z.array(Component).default([]) }),
  originalUriBaseIds: z.record(z.string(), Artifact).default({}),
  artifacts: z.array(z.object({ location: Artifact.optional() })).default([]),
  results: z.array(Result).nullish(),
});
const Sarif = z.object({ runs: z.array(SarifRun) });
type SarifRun = z.infer<typeof SarifRun>;

/** Errors and warnings that have a line. `root` is the checkout in which the tool ran. */
export function parseSarif(text: string, root: string): ToolReport[] {
  return readRuns(text).flatMap((run) => (run.results ?? []).flatMap((result) => reportOf(result, run, root)));
}

function readRuns(text: string): SarifRun[] {
  try {
    return Sarif.parse(JSON.parse(text.trim())).runs;
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const cause = issue ? `${issue.path.join(".")}: ${issue.message}` : messageOf(error).replace(/, (\.\.\.)?".*/s, "");
    throw new ConvergeError(`This is not a SARIF 2.1 log (${cause}). Check the step that writes it.`);
  }
}

function reportOf(result: z.infer<typeof Result>, run: SarifRun, root: string): ToolReport[] {
  const { driver, extensions } = run.tool;
  const rule = result.ruleId ?? driver.rules[result.ruleIndex]?.id;
  const declared = () => [driver, ...extensions].flatMap(({ rules }) => rules).find(({ id }) => id === rule);
  const level = result.level ?? declared()?.defaultConfiguration?.level ?? "warning";
  const suppressed = result.suppressions?.some(({ status }) => status === "accepted");
  if (result.kind !== "fail" || result.baselineState === "absent" || suppressed) return [];

  const { artifactLocation, region } = result.locations[0]?.physicalLocation ?? {};
  if (!artifactLocation || !region?.startLine || (level !== "error" && level !== "warning")) return [];
  const path = pathOf(artifactLocation, run, root);
  const message = result.message.text ?? rule ?? "Reported with no message";
  return [{ tool: driver.name, path, line: region.startLine, endLine: region.endLine, level, rule, message }];
}

function pathOf(location: z.infer<typeof Artifact>, run: SarifRun, root: string): string {
  const { uri = "", uriBaseId = "" } = { ...run.artifacts[location.index ?? -1]?.location, ...location };
  const base = plainPath(run.originalUriBaseIds[uriBaseId]?.uri ?? "");
  return posix.relative(plainPath(root), posix.resolve(plainPath(root), base, plainPath(uri)));
}

/** Tools write file URLs, escaped references and Windows paths alike. */
const plainPath = (uri: string): string =>
  unescape(uri.replace(/^file:(\/\/[^/]*)?/, ""))
    .replaceAll("\\", "/")
    .replace(/^\/?([a-z]):/i, (_, drive: string) => `/${drive.toUpperCase()}:`);
