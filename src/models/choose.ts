import { brandOf, unknownBrand } from "../core/brand.js";
import type { Model, Vendor } from "./types.js";
import { variable, vendors } from "./vendors.js";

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
