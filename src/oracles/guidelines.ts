import { pathsOf } from "../core/change.js";
import { guidelinePaths, isGuideline } from "../core/policy.js";
import { targetsOf } from "../guidelines/imports.js";
import type { Oracle } from "./oracle.js";

/** Triage knows a guideline by its name. These have any name: the root's guidelines link to them or import them. */
export const linkedGuidelines: Oracle = {
  source: null,
  check({ change, policy }) {
    const linked = guidelinePaths.flatMap((path) => targetsOf(path, policy.get(path) ?? ""));
    const changed = change.files.flatMap(pathsOf).filter((path) => linked.includes(path) && !isGuideline(path));
    return { signOffPaths: changed.map((path) => ({ path, why: "guidelines for the model review" })) };
  },
};
