import type { Config } from "../config/schema.js";
import { brandOf, unknownBrand } from "../core/brand.js";
import { isIndependent } from "../triage/guard.js";
import type { Model } from "./types.js";
import { variable, vendors, type Vendor } from "./vendors.js";

const small = /\b(mini|nano|tiny|small|lite|micro|haiku|luna|oss|distill|ministral|gpt-3)\b|gemma|\bphi/i;
const leastBillions = 70;
/** Their large models have no open weights, so the name means the same on any endpoint. */
const hostedBrands = ["anthropic", "openai", "google", "xai"];

function isCapable(vendor: Vendor, name: string): boolean {
  const brand = brandOf(name);
  if (brand === unknownBrand || small.test(name)) return false;
  const billions = /(\d+(?:\.\d+)?)b(?![a-z])/i.exec(name)?.[1];
  if (billions) return Number(billions) >= leastBillions;
  // On a local server a bare "llama3" or "deepseek-r1" is a small edition.
  return vendor !== "compatible" || hostedBrands.includes(brand);
}

/** `vouched` holds names, bare or as `vendor:name`. */
export function modelOf(vendor: Vendor, name: string, vouched: string[] = []): Model {
  const isVouched = vouched.some((entry) => [name, `${vendor}:${name}`].some((spec) => same(spec, entry)));
  return { vendor, name, brand: brandOf(name), trusted: isVouched || isCapable(vendor, name) };
}

const same = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

/** The model that `vendor:name` means: any model of a vendor that the operator has set up. */
export function resolveModel(available: Model[], spec: string): Model | undefined {
  const [head = "", ...rest] = spec.split(":");
  const name = rest.join(":").trim();
  const offered = available.filter((model) => same(model.vendor, head.trim()));
  if (!offered[0] || !name) return undefined;
  return offered.find((model) => same(model.name, name)) ?? modelOf(offered[0].vendor, name);
}

/** A sentence that says which keys would bring a model of some other brand. */
export function keyHint(excludedBrands: string[]): string {
  const keys = vendors
    .filter(({ models }) => models.some((name) => !excludedBrands.includes(brandOf(name))))
    .map(({ vendor }) => variable(vendor, "API_KEY"));
  return keys.length > 0
    ? `Set ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(keys)}.`
    : "Set OPENROUTER_API_KEY, and OPENROUTER_MODEL to a model of another brand.";
}

export const brandsOf = (models: { brand: string }[]): string[] => [...new Set(models.map((model) => model.brand))];

/** The first model of each brand, so that seats differ in brand before they differ in anything else. */
export const onePerBrand = (models: Model[]): Model[] =>
  models.filter((model, index) => models.findIndex((other) => other.brand === model.brand) === index);

/** `count` of the items in turn, starting over when they run out. */
export const inTurn = <T>(items: T[], count: number): T[] =>
  Array.from({ length: count }, () => items)
    .flat()
    .slice(0, count);

/** The models that the config allows: those named in `panel.seats`, or all where none of those has a key. */
export function allowedModels(available: Model[], config: Config): Model[] {
  const named = config.panel.seats.flatMap(({ model }) => resolveModel(available, model) ?? []);
  return named.length > 0 ? named : available;
}

/** The models that may review what these brands wrote. */
export const independentOf = (models: Model[], authors: string[]): Model[] =>
  models.filter(({ brand }) => isIndependent(brand, authors));

/** The trusted models, or all of them where none is trusted. */
export function preferTrusted(models: Model[]): Model[] {
  const trusted = models.filter((model) => model.trusted);
  return trusted.length > 0 ? trusted : models;
}
