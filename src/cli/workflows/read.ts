import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { workflowPaths } from "./templates.js";

/** Texts by path. */
export type Files = Map<string, string>;

export const readText = (root: string, path: string): Promise<string | undefined> =>
  readFile(join(root, path), "utf8").catch(() => undefined);

export async function readWorkflows(root: string): Promise<Files> {
  const files: Files = new Map();
  for (const path of workflowPaths) {
    const text = await readText(root, path);
    if (text !== undefined) files.set(path, text);
  }
  return files;
}

const Permissions = z.union([z.string(), z.record(z.string(), z.string())]).optional();
const Step = z.looseObject({ uses: z.string().optional(), with: z.record(z.string(), z.unknown()).nullish() });
const Job = z.looseObject({
  needs: z.union([z.string(), z.array(z.string())]).optional(),
  permissions: Permissions,
  env: z.record(z.string(), z.unknown()).optional().catch(undefined),
  steps: z.array(Step).default([]),
});
const Workflow = z.looseObject({
  on: z.record(z.string(), z.unknown()),
  permissions: Permissions,
  jobs: z.record(z.string(), Job),
});
export type Workflow = z.infer<typeof Workflow>;

export function parseWorkflow(text: string): Workflow | undefined {
  try {
    return Workflow.parse(parse(text, { logLevel: "error" }));
  } catch {
    return undefined;
  }
}

export interface GateStep {
  job: string;
  index: number;
  action: string;
  /** Whether it is told which pull request's concurrency group it is in. */
  isGrouped: boolean;
}

/** The steps that run the gate. A copy of Converge can have any name, so several signs are tried, the surest first. */
export function gateSteps({ jobs }: Workflow): GateStep[] {
  const steps = Object.entries(jobs).flatMap(([job, { steps }]) =>
    steps.flatMap(({ uses, with: inputs }, index) =>
      uses && !inputs?.["list-only"] ? { job, index, action: uses, inputs: Object.keys(inputs ?? {}) } : [],
    ),
  );
  const signs: ((step: (typeof steps)[number]) => boolean)[] = [
    ({ action }) => /\/converge(@|\/?$)/i.test(action),
    ({ inputs }) => inputs.some((name) => /^(\w+-api-key|install-gitleaks|run-commands|pull-request)$/.test(name)),
    ({ action }) => /converge/i.test(action) || action === "./",
    ({ job, action }) => job === "converge" && !action.startsWith("actions/"),
  ];
  const found = signs.map((sign) => steps.filter(sign)).find(({ length }) => length > 0) ?? [];
  return found.map(({ inputs, ...step }) => ({ ...step, isGrouped: inputs.includes("pull-request") }));
}
