import type { Config } from "../config/schema.js";
import type { Model } from "../models/types.js";
import { allowedModels, onePerBrand, preferTrusted } from "../models/choose.js";
import { isIndependent } from "../triage/guard.js";

/** The models that the config lets the panel use, whoever wrote the change. */
export function benchOf(available: Model[], config: Config): Model[] {
  return preferTrusted(allowedModels(available, config));
}

/** Those whose word counts on work that these brands wrote. */
export const criticsOf = (models: Model[], brands: string[]): Model[] =>
  models.filter((model) => model.trusted && isIndependent(model.brand, brands));

/** One model of each brand. The author's own brand writes a fix only where no other can. */
export function fixersAmong(models: Model[], authors: string[]): Model[] {
  const distinct = onePerBrand(models);
  const outsiders = distinct.filter(({ brand }) => isIndependent(brand, authors));
  return outsiders.length > 0 ? outsiders : distinct;
}

/**
 * Where only a model can verify, one brand writes nothing. Were every brand to write the same patch, each would be
 * judging its own.
 */
export function withVerifierApart(fixers: Model[], critics: Model[]): { fixers: Model[]; critics: Model[] } {
  const writes = ({ brand }: Model) => fixers.some((fixer) => fixer.brand === brand);
  const verifier = critics.find((critic) => !writes(critic)) ?? critics.at(-1);
  if (!verifier) return { fixers, critics };
  return {
    fixers: fixers.filter(({ brand }) => brand !== verifier.brand),
    critics: [verifier, ...critics.filter((critic) => critic !== verifier)],
  };
}
