import { createBudget } from "./budget.js";
import { adapterFor } from "./call.js";
import { modelOf } from "./choose.js";
import type { Models } from "./types.js";
import { endpointsFrom, listOf, modelSettingsFrom } from "./vendors.js";

/** The models that the operator's environment gives access to. No SDK loads until it is asked for. */
export function modelsFrom(env: NodeJS.ProcessEnv): Models {
  const endpoints = endpointsFrom(env);
  const vouched = listOf(env.CONVERGE_TRUSTED_MODELS);
  return {
    available: endpoints.flatMap(({ vendor, models }) => models.map((name) => modelOf(vendor, name, vouched))),
    preload: () => void Promise.allSettled(endpoints.map(({ vendor }) => adapterFor(vendor))),
    open: (allowance) => createBudget(endpoints, modelSettingsFrom(env), allowance),
  };
}
